package preview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdsmith/crdsmith/internal/nodeoverlay/evaluation"
	"github.com/crdsmith/crdsmith/internal/text"
	"github.com/crdsmith/crdsmith/overlay"
)

// findUnknowns says where the catalog cannot tell: for labels that it does not know, and in
// pools that it does not cover.
func (r *Report) findUnknowns() {
	selects := func(o overlay.Overlay) bool { return len(r.unknownKeys(o.Requirements)) > 0 }
	requires := func(pool overlay.Pool) bool { return len(r.unknownKeys(pool.Requirements)) > 0 }
	if slices.ContainsFunc(r.proposed.Overlays, selects) || slices.ContainsFunc(r.proposed.Pools, requires) {
		setup := r.proposed.Setup
		setup.Catalog = setup.Catalog.Possible()
		r.possible = evaluation.New(setup)
		r.countUnknownMatches()
	}
	for _, pool := range r.uncoveredPools() {
		r.warnf(warnUnknownPool, "NodePool %q: the catalog was made for other pools and does not cover it, "+
			"so the verdict there is unknown; export the catalog again", pool.Name)
		r.judgeUncovered(pool)
	}
}

func (r *Report) unknownKeys(requirements []overlay.Requirement) []string {
	keys := sets.New[string]()
	for _, requirement := range requirements {
		if key := r.opts.Rules.StableKey(requirement.Key); r.opts.Catalog.IsUnknown(key) {
			keys.Insert(key)
		}
	}
	return sets.List(keys)
}

func (r *Report) uncoveredPools() []overlay.Pool {
	return slices.DeleteFunc(slices.Clone(r.proposed.Pools), func(pool overlay.Pool) bool {
		return r.opts.Catalog.Covers(pool.Name)
	})
}

func (r *Report) countUnknownMatches() {
	byName := map[string]overlay.Overlay{}
	for _, o := range r.proposed.Overlays {
		byName[o.Name] = o
	}
	for _, result := range r.possible.Results() {
		o := r.byIndex[result.Index]
		if result.Matched != nil && result.Matched.Offerings > o.MatchedOfferings {
			o.UnknownOfferings = result.Matched.Offerings - o.MatchedOfferings
			r.warnAbout(o, warnUnknownMatch, "whether it matches %s is unknown: the catalog does not know their %s",
				text.Count(o.UnknownOfferings, "offering"),
				strings.Join(r.unknownKeys(byName[o.Name].Requirements), " or "))
		}
		// An unknown label has matched both overlays, but it cannot have a value for each.
		for _, rival := range result.Rivals {
			results := r.withoutCatalog([]overlay.Overlay{byName[o.Name], byName[rival]}, r.proposed.Pools)
			if results[1].State == overlay.Conflict {
				o.mayConflictWith(rival)
			}
		}
	}
}

// judgeUncovered finds the conflicts that some instance type would bring about in a pool.
func (r *Report) judgeUncovered(pool overlay.Pool) {
	var (
		overlays []overlay.Overlay
		entries  []*Overlay
	)
	for i, o := range r.byIndex {
		if o.Ready {
			overlays = append(overlays, r.proposed.Overlays[i])
			entries = append(entries, o)
		}
	}
	for _, result := range r.withoutCatalog(overlays, []overlay.Pool{pool}) {
		for _, rival := range result.Rivals {
			entries[result.Index].mayConflictWith(rival)
		}
	}
}

func (o *Overlay) mayConflictWith(rival string) {
	if o.Ready && !slices.Contains(o.MayConflictWith, rival) {
		o.MayConflictWith = append(o.MayConflictWith, rival)
	}
}

func (r *Report) withoutCatalog(overlays []overlay.Overlay, pools []overlay.Pool) []overlay.Result {
	return evaluation.New(evaluation.Setup{
		Rules: r.opts.Rules, Overlays: overlays, Pools: pools, Stock: r.proposed.Stock,
	}).Results()
}

// Unknowns lists what keeps the report from being the whole truth about the ready overlays.
func (r *Report) Unknowns() []string {
	var unknowns []string
	for _, pool := range r.uncoveredPools() {
		unknowns = append(unknowns, "the instance types of pool "+pool.Name)
	}
	for i, o := range r.byIndex {
		if o.Ready && o.UnknownOfferings > 0 {
			keys := r.unknownKeys(r.proposed.Overlays[i].Requirements)
			unknowns = append(unknowns, strings.Join(keys, " and ")+", on which "+o.Name+" selects")
		}
	}
	return unknowns
}
