package edit

import "k8s.io/apimachinery/pkg/runtime/schema"

var (
	autoscalerKind = schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	budgetKind     = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
)

var scalingEdits = []entry{
	{"hpa-min-change", "Change a HorizontalPodAutoscaler's minReplicas", "", onSpec(changeMinReplicas, autoscalerKind)},
	{"hpa-max-change", "Raise a HorizontalPodAutoscaler's maxReplicas", "", onSpec(raiseMaxReplicas, autoscalerKind)},
	{"hpa-target-change", "Change the utilization that a HorizontalPodAutoscaler aims for", "", onSpec(changeUtilization, autoscalerKind)},
	{"pdb-change", "Change a PodDisruptionBudget's number", "", onSpec(changeBudget, budgetKind)},
	{"pdb-swap", "Swap a PodDisruptionBudget's minAvailable and maxUnavailable", "", onSpec(swapBudget, budgetKind)},
}

func changeMinReplicas(spec node) []Operation {
	lowest, _ := spec.at("minReplicas").number()
	highest, _ := spec.at("maxReplicas").number()
	switch {
	case lowest < highest:
		return spec.at("minReplicas").increase(1)
	case lowest > 1:
		return spec.at("minReplicas").increase(-1)
	}
	return nil
}

func raiseMaxReplicas(spec node) []Operation { return spec.at("maxReplicas").increase(5) }

func changeUtilization(spec node) []Operation {
	if target := spec.at("targetCPUUtilizationPercentage"); target.stated() {
		return target.increase(5)
	}
	return firstStated(spec.at("metrics").positions(), "resource", "target", "averageUtilization").increase(5)
}

func changeBudget(spec node) []Operation {
	return firstOf([]string{"minAvailable", "maxUnavailable"}, func(field string) []Operation {
		return firstOf([]any{2, 3}, spec.at(field).change)
	})
}

func swapBudget(spec node) []Operation {
	if steps := spec.swap("minAvailable", "maxUnavailable", 1); steps != nil {
		return steps
	}
	return spec.swap("maxUnavailable", "minAvailable", 1)
}
