package edit

import "slices"

// envWith returns the container's variables that state field. Those that carry a version come last.
func envWith(container node, field string) []node {
	variables := slices.DeleteFunc(container.at("env").items("name"), func(v node) bool { return !v.at(field).stated() })
	slices.SortStableFunc(variables, func(a, b node) int { return byStability(a.at("name").text(), b.at("name").text()) })
	return variables
}

func changeEnv(container node) []Operation {
	return firstStated(envWith(container, "value"), "value").changeText()
}

func addEnv(container node) []Operation {
	env := container.at("env")
	return env.push(fields{"name": env.unusedName("DEBUG"), "value": "1"})
}

func removeEnv(container node) []Operation { return firstOf(envWith(container, "name"), node.remove) }

func envValueToReference(container node) []Operation {
	reference := fields{"configMapKeyRef": fields{"name": "hotfix", "key": "value", "optional": true}}
	return firstOf(envWith(container, "value"), func(v node) []Operation { return v.swap("value", "valueFrom", reference) })
}

func envReferenceToValue(container node) []Operation {
	return firstOf(envWith(container, "valueFrom"), func(v node) []Operation { return v.swap("valueFrom", "value", "pasted") })
}
