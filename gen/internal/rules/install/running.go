package install

import (
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// RunningCost is the newest release's estimate of the most that a rule costs in a write that it admits.
// A server installs rules that are estimated at ten times what it lets them spend.
type RunningCost struct {
	// Once is for one value of the rule's node, and All for as many as an object can hold.
	Once, All float64
}

// RunningCosts returns the costs of each node's rules, in the order of AllRules. A rule that does not compile costs 0.
func RunningCosts(root *model.Node) map[*model.Node][]RunningCost {
	costs := map[*model.Node][]RunningCost{}
	for n := range root.All() {
		costs[n] = make([]RunningCost, len(n.AllRules()))
	}
	for _, c := range compileAll(root, release.Newest) {
		once := estimator{release: release.Newest, self: c.typeOn(release.Newest)}.cost(c.check)
		costs[c.node][c.index] = RunningCost{Once: once, All: c.price(release.Newest).rule}
	}
	return costs
}
