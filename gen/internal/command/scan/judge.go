package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdsmith/crdsmith/gen/internal/schema/celexpr"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
)

// patience is how long the rules may take over one object. CEL's quantity functions hang on some values.
const patience = 20 * time.Second

var errRulesHang = fmt.Errorf("the new CRD's rules do not finish within %s", patience)

// judge holds stored objects to a new CRD, status and all, and without ratcheting.
type judge struct {
	withRules, withoutRules *admit.Validator
	root                    *model.Node
	// immutable has the nodes that a rule holds equal to their old value.
	immutable map[*model.Node]bool
}

func newJudge(kind *model.Kind) (*judge, error) {
	compile := func(edit func(*model.Node, *apiextv1.JSONSchemaProps)) (*admit.Validator, error) {
		crd := kind.Rewrite(edit)
		crd.Spec.Versions[0].Subresources = nil // a create then covers the status too
		return admit.New(crd, kind.Version, release.Newest)
	}
	withRules, err := compile((*model.Node).AddGuards)
	if err != nil {
		return nil, err
	}
	withoutRules, err := compile(func(n *model.Node, s *apiextv1.JSONSchemaProps) {
		n.AddGuards(s)
		s.XValidations = nil
	})
	if err != nil {
		return nil, err
	}
	return &judge{withRules, withoutRules, kind.Root, immutableNodes(kind.Root)}, nil
}

func immutableNodes(root *model.Node) map[*model.Node]bool {
	immutable := map[*model.Node]bool{}
	for n := range root.All() {
		for _, rule := range n.Schema.XValidations {
			for _, path := range celexpr.Unchanged(rule.Rule) {
				if node := n.Find(path); node != nil {
					immutable[node] = true
				}
			}
		}
	}
	return immutable
}

// isImmutable reports whether a rule keeps a value, or one around it, from being edited.
func (j *judge) isImmutable(at location.Location) bool {
	for depth := range len(at) + 1 {
		if j.immutable[j.root.At(at[:depth])] {
			return true
		}
	}
	return false
}

// judge returns what the CRD refuses or prunes. If hangsGo is set, the object has a value that
// a decoder does not return from, and the rules are kept away from it.
func (j *judge) judge(ctx context.Context, object request.Object, hangsGo bool) ([]Finding, error) {
	if hangsGo {
		return j.judgeByKeywords(object), nil
	}
	reply, err := j.storeInTime(ctx, object)
	switch {
	case errors.Is(err, errRulesHang):
		hang := Finding{Rule: Refused, BlocksStatus: true, Message: err.Error()}
		return append([]Finding{hang}, j.judgeByKeywords(object)...), nil
	case err != nil:
		return nil, err
	case reply.Admitted():
		return findingsIn(reply, nil), nil
	}
	return findingsIn(reply, j.withoutRules.Store(object, false).Causes), nil
}

func (j *judge) judgeByKeywords(object request.Object) []Finding {
	reply := j.withoutRules.Store(object, false)
	return findingsIn(reply, reply.Causes)
}

// storeInTime runs the rules too. Nothing can stop them, so it leaves them running if it gives up.
func (j *judge) storeInTime(ctx context.Context, object request.Object) (request.Reply, error) {
	done := make(chan request.Reply, 1)
	go func() { done <- j.withRules.Store(object, false) }()
	select {
	case reply := <-done:
		return reply, nil
	case <-ctx.Done():
		return request.Reply{}, ctx.Err()
	case <-time.After(patience):
		return request.Reply{}, errRulesHang
	}
}

// findingsIn words a reply. byKeywords are those of its causes that come from no rule.
func findingsIn(reply request.Reply, byKeywords []refusal.Cause) (findings []Finding) {
	for _, cause := range reply.Causes {
		value, _ := cause.Value.(string)
		byRule := !slices.ContainsFunc(byKeywords, func(c refusal.Cause) bool { return c.String() == cause.String() })
		findings = append(findings, Finding{
			Rule:    Refused,
			at:      cause.Location,
			Value:   value,
			Message: "the new CRD refuses it: " + cause.BriefMessage(),
			// A status write runs the rules of the whole object, but the keywords of the status only.
			BlocksStatus: byRule || inStatus(cause.Location),
		})
	}
	for _, at := range reply.Unknown {
		const message = "the new CRD prunes it, and its value is lost"
		findings = append(findings, Finding{Rule: Pruned, at: at, Message: message})
	}
	return findings
}

func inStatus(at location.Location) bool { return len(at) > 0 && at[0].Name == "status" }
