package tags

import (
	"cmp"
	"errors"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/schema/presence"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

func (a *applier) joinModes(u use) error {
	if err := needField(u); err != nil {
		return err
	}
	g := groupIn(&a.modes, u.node.Parent, structOf(u.node), marker.Arg(u.Tag, "modality"))
	if u.Name == "k8s:modeDiscriminator" {
		return g.setDiscriminator(u)
	}
	if err := needOptional(u.node); err != nil {
		return err
	}
	g.members = append(g.members, fieldMember(u))
	return nil
}

func modeOf(m member) string { return cmp.Or(marker.Arg(m.Tag, "mode"), marker.Arg(m.Tag, "")) }

// finishModes holds each field to its tags in the modes that they name, and forbids it in the others.
func (a *applier) finishModes(g *group) {
	if len(g.members) == 0 {
		a.report(*g.discriminator, noEffect("no field beside it has +k8s:ifMode"))
		return
	}
	if g.discriminator == nil {
		a.report(g.members[0].use, errors.New("no field beside it has +k8s:modeDiscriminator"))
		return
	}
	modes := map[*model.Node][]string{}
	for _, m := range g.members {
		if !slices.Contains(modes[m.node], modeOf(m)) {
			modes[m.node] = append(modes[m.node], modeOf(m))
		}
	}
	for _, m := range g.members {
		if err := a.applyInMode(g, m, len(modes[m.node]) == 1); err != nil {
			a.report(m.use, err)
		}
		// applyInMode has reported a mode that cannot be.
		if chosen, err := g.chooses(modes[m.node]...); err == nil {
			c := check{presence.Implies(m.isSet, chosen.rule), "may be set only" + chosen.message}
			a.addRule(m.use, g.holder, m.node, c)
		}
	}
}

// applyInMode adds the rule of one tag. isOnlyMode says that the field can be set in no other mode.
func (a *applier) applyInMode(g *group, m member, isOnlyMode bool) error {
	chosen, err := g.chooses(modeOf(m))
	if err != nil {
		return err
	}
	c, err := a.fieldCheck(m.with(m.node), "self")
	if err != nil {
		return err
	}
	// A rule on the field's value then needs no test of the mode.
	if asksToBeSet := c.rule == m.isSet; asksToBeSet || !isOnlyMode {
		c.rule = presence.Implies(chosen.rule, c.rule)
	}
	a.addRule(m.use, g.holder, m.node, check{c.rule, c.message + chosen.message})
	return nil
}
