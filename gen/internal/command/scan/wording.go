package scan

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/command/internal/poison"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/text"
)

// wording turns what was found in one object into findings. It alone puts the object's values into them.
type wording struct {
	kind    *model.Kind
	secrets secrets
	object  request.Object
}

func (w wording) findings(poisons []poison.Value, v verdict) (findings []Finding) {
	for _, p := range poisons {
		findings = append(findings, w.poison(p))
	}
	if v.rulesHang {
		findings = append(findings, Finding{
			Rule:    Refused,
			Message: fmt.Sprintf("the new CRD's rules do not finish within %s", ruleTime),
			Blocks:  Blocks{Updates: true, Status: w.kind.HasStatus, StatusAlways: w.kind.HasStatus},
		})
	}
	for _, f := range v.faults {
		findings = append(findings, w.fault(f))
	}
	for _, l := range v.losses {
		message := "the new CRD prunes it, and its value is lost"
		if l.storage != "" {
			message = "the new CRD prunes it in the storage version " + l.storage + ", and its value is lost"
		}
		findings = append(findings, Finding{Rule: Pruned, at: l.at, Message: message})
	}
	return findings
}

func (w wording) poison(p poison.Value) Finding {
	const prefix = "Go cannot decode it: "
	if w.secrets.within(p.At) {
		return Finding{Rule: Poison, at: p.At, Message: prefix + "the error " + withheld}
	}
	cause := text.Clip(p.Err, 300)
	if shown := text.Clip(p.Text, 48); !strings.Contains(cause, shown) {
		cause = shown + ": " + cause
	}
	return Finding{Rule: Poison, at: p.At, Value: p.Text, Message: prefix + cause}
}

func (w wording) fault(f fault) Finding {
	cause := f.cause
	stored, _ := f.subject.Get(w.object)
	storedText, isText := stored.(string)
	switch {
	case w.secrets.within(f.subject):
		cause.Value = field.OmitValueType{}
		cause.Detail = w.detailWithoutPassword(f)
	case f.byRule && cause.RuleFailed():
		// In place of the value, the server quotes the name of its type.
		cause.Value = field.OmitValueType{}
		if isText {
			cause.Value = storedText
		}
	}
	finding := Finding{
		Rule: Refused, at: cause.Location, Message: "the new CRD refuses it: " + cause.BriefMessage(), Blocks: f.Blocks,
	}
	// For some keywords the validator gives a placeholder.
	if quoted, ok := cause.Value.(string); ok && quoted == storedText {
		finding.Value = storedText
	}
	return finding
}
