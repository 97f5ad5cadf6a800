package scan

import (
	"context"
	"slices"
	"strings"
	"time"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/refusal"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/patience"
)

// ruleTime is how long one run of the rules may take. CEL's quantity functions hang on some values.
const ruleTime = 20 * time.Second

// verdict is what a new CRD does to one stored object.
type verdict struct {
	faults []fault
	losses []loss
	// rulesHang is set if the rules did not finish, so that faults has only those of the keywords.
	rulesHang bool
}

// fault is one objection of the CRD, with the writes that meet it.
type fault struct {
	cause  refusal.Cause
	byRule bool
	// subject is the value that the keyword or the rule was applied to. The cause may name a field below it.
	subject location.Location
	Blocks
}

// loss is a field that is pruned.
type loss struct {
	at location.Location
	// storage is the version that prunes it, if that is not the judged one.
	storage string
}

// judge says what the next writes to a stored object meet in one version of a new CRD.
//
// It first finds every fault, without ratcheting. It then sends the object as an update of itself and as a status
// write, to learn which faults ratcheting does not excuse. Take a new CRD with a pattern on spec.rules[*].name, an
// atomic list, and the rule duration(self) > duration('0s') on spec.ttl:
//
//	spec: {rules: [{name: BAD}, {name: good}], ttl: 1hr}
//
// Both values are faults. The update is refused for ttl alone, because a rule that cannot be evaluated is never
// excused, so ttl blocks every update. BAD is excused while its list stays as it is, so it blocks edits in spec.rules.
type judge struct {
	kind *model.Kind
	validators
	// storedNow and storedNext are the storage versions, if they are other than kind and no webhook converts.
	storedNow, storedNext *pruner
	// partialView is the installed form of kind, if that may hide stored fields already.
	partialView *pruner
	// immutable has the nodes that a rule holds equal to their old value.
	immutable map[*model.Node]bool
}

func newJudge(kind *model.Kind, u upgrade) (j *judge, err error) {
	j = &judge{kind: kind, immutable: immutableNodes(kind.Root)}
	if j.validators, err = compileValidators(kind, u.storedIn()); err != nil {
		return nil, err
	}
	now, next := u.storage(kind)
	if j.storedNow, err = compilePruner(now); err != nil {
		return nil, err
	}
	if j.storedNext, err = compilePruner(next); err != nil {
		return nil, err
	}
	if j.partialView, err = compilePruner(u.partialView(kind)); err != nil {
		return nil, err
	}
	return j, nil
}

// judge returns what the CRD refuses or prunes. If hangsGo is set, the object has a value that
// a decoder does not return from, and the rules are kept away from it.
func (j *judge) judge(ctx context.Context, object request.Object, hangsGo bool) (verdict, error) {
	v := verdict{losses: j.losses(object)}
	if j.storedNow != nil {
		object = j.storedNow.schema.Read(object).Stored
	}
	v.faults = j.keywordFaults(object)
	server := j.withoutRules
	if !hangsGo {
		broken, finished := inTime(ctx, ruleTime, func() []fault { return j.ruleFaults(object) })
		v.faults = append(v.faults, broken...)
		v.rulesHang = !finished
		if finished {
			server = j.whole
		}
	}
	if len(v.faults) > 0 && ctx.Err() == nil {
		j.findBlocked(v.faults, object, server)
	}
	return v, ctx.Err()
}

// inTime reports false if work does not finish. Nothing can stop CEL, so it is left running.
func inTime[T any](ctx context.Context, limit time.Duration, work func() T) (T, bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	return patience.Wait(ctx, limit, done)
}

// losses asks each schema about the object as it was listed, so that one's default is not taken for another's loss.
func (j *judge) losses(object request.Object) (losses []loss) {
	hidden := j.partialView.unknown(object)
	for _, at := range j.whole.Read(object).Unknown {
		if !slices.ContainsFunc(hidden, at.HasPrefix) {
			losses = append(losses, loss{at: at})
		}
	}
	for _, storage := range []*pruner{j.storedNow, j.storedNext} {
		for _, at := range storage.unknown(object) {
			if !slices.ContainsFunc(losses, func(l loss) bool { return at.HasPrefix(l.at) }) {
				losses = append(losses, loss{at, storage.version})
			}
		}
	}
	return losses
}

func (j *judge) keywordFaults(object request.Object) (faults []fault) {
	for _, cause := range j.keywords.Store(object, false).Causes {
		if field, ok := cause.CombinedField(); ok {
			cause.Location = j.keywords.Locate(field, object)
		}
		subject := cause.Location
		if cause.Reason == metav1.CauseTypeFieldValueRequired && len(subject) > 0 {
			subject = subject[:len(subject)-1]
		}
		faults = append(faults, fault{cause: cause, subject: subject})
	}
	return faults
}

func (j *judge) ruleFaults(object request.Object) (faults []fault) {
	causes := j.rules.Broken(object, false)
	atSubjects := causes
	if len(causes) > 0 && j.rulesWithoutFieldPaths != nil {
		atSubjects = j.rulesWithoutFieldPaths.Broken(object, false)
	}
	for _, cause := range causes {
		f := fault{cause: cause, byRule: true}
		for _, other := range atSubjects {
			isSame := other.Message == cause.Message && cause.Location.HasPrefix(other.Location)
			if isSame && len(other.Location) > len(f.subject) {
				f.subject = other.Location
			}
		}
		faults = append(faults, f)
	}
	return faults
}

// findBlocked fills in the writes that each fault blocks.
func (j *judge) findBlocked(faults []fault, object request.Object, server *admit.Validator) {
	update := server.Replace(object, object, false).Causes
	var status, statusRules []refusal.Cause
	if j.kind.HasStatus {
		status = server.Replace(object, object, true).Causes
	}
	if j.kind.HasStatus && slices.ContainsFunc(faults, func(f fault) bool { return f.byRule }) {
		statusRules = j.rules.Broken(object, true)
	}
	for i := range faults {
		f := &faults[i]
		if !f.byRule && f.cause.Reason == metav1.CauseTypeFieldValueDuplicate {
			continue // every release stops looking for duplicates in an object that has one
		}
		f.Updates = f.isAmong(update)
		f.StatusAlways = f.isAmong(status)
		// Without release.StatusRatcheting, a status write meets all the rules, and the keywords of the status.
		if f.byRule {
			f.Status = f.isAmong(statusRules)
		} else {
			f.Status = f.StatusAlways || j.kind.HasStatus && inStatus(f.subject)
		}
		if !f.Updates {
			f.EditsIn = comparedAt(j.kind.Root, f.subject).String()
		}
	}
}

// isAmong reports whether a refusal has the fault. In a status write, a keyword's message names the field without
// its leading status, so there the end of the message has to do.
func (f *fault) isAmong(causes []refusal.Cause) bool {
	return slices.ContainsFunc(causes, func(c refusal.Cause) bool {
		isAlike := c.Field == f.cause.Field && c.Reason == f.cause.Reason
		return isAlike && strings.HasSuffix(f.cause.Detail, c.Detail)
	})
}

func inStatus(at location.Location) bool { return len(at) > 0 && at[0].Name == "status" }

// comparedAt returns the value that must stay as it is for ratcheting to excuse a fault in subject. That is subject
// itself, unless it lies in a list without keys: the server cannot tell which old item of one belongs to a new item.
func comparedAt(root *model.Node, subject location.Location) location.Location {
	for depth := range subject {
		n := root.At(subject[:depth])
		if n != nil && n.IsList() && !hasKeys(n.Schema) {
			return subject[:depth]
		}
	}
	return subject
}

func hasKeys(list *apiextv1.JSONSchemaProps) bool {
	return list.XListType != nil && *list.XListType == "map"
}

// isImmutable reports whether a rule keeps a value, or one around it, from being edited.
func (j *judge) isImmutable(at location.Location) bool {
	for depth := range len(at) + 1 {
		if j.immutable[j.kind.Root.At(at[:depth])] {
			return true
		}
	}
	return false
}
