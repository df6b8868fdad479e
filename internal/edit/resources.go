package edit

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// adjustable are the resources whose request and limit may differ.
var adjustable = []string{"memory", "cpu", "ephemeral-storage"}

func raiseLimit(container node) []Operation {
	return firstOf(adjustable, func(name string) []Operation { return double(container.at("resources", "limits", name)) })
}

// raiseLimitAndAddRequest asks for more than the old limit, so that putting only the limit back is invalid.
func raiseLimitAndAddRequest(container node) []Operation {
	limits, requests := container.at("resources", "limits"), container.at("resources", "requests")
	return firstOf(adjustable, func(name string) []Operation {
		raised := double(limits.at(name))
		if raised == nil || requests.at(name).exists() {
			return nil
		}
		return slices.Concat(raised, requests.put(name, doubled(limits.at(name))))
	})
}

func removeLimit(container node) []Operation {
	return firstOf(adjustable, func(name string) []Operation { return container.at("resources", "limits", name).remove() })
}

// lowerRequest goes down, because a raised request could pass the limit.
func lowerRequest(container node) []Operation {
	return firstOf(adjustable, func(name string) []Operation {
		request := container.at("resources", "requests", name)
		amount, err := resource.ParseQuantity(request.text())
		if err != nil {
			return nil
		}
		if name == "cpu" {
			return request.change(resource.NewMilliQuantity(amount.MilliValue()/2, amount.Format).String())
		}
		return request.change(resource.NewQuantity(amount.Value()/2, amount.Format).String())
	})
}

func double(quantity node) []Operation {
	twice := doubled(quantity)
	if twice == "" {
		return nil
	}
	return quantity.change(twice)
}

// doubled is empty for what is no quantity, or zero.
func doubled(quantity node) string {
	amount, err := resource.ParseQuantity(quantity.text())
	if err != nil || amount.IsZero() {
		return ""
	}
	amount.Mul(2)
	return amount.String()
}
