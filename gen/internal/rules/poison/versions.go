package poison

import (
	"go/types"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/rules/internal/decoding"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// checkAcrossVersions holds each version's schema to the Go types of the others. Without conversion,
// what one version admits reaches the clients of all.
func checkAcrossVersions(pass *rules.Pass) {
	if pass.Resource.Converts() {
		return
	}
	for _, writer := range pass.Resource.Versions {
		checked := slices.IndexFunc(pass.Versions, func(v *rules.Version) bool { return v.Kind == writer })
		for _, reader := range pass.Versions {
			if !writer.Served || reader.Kind == writer {
				continue
			}
			for n := range writer.Root.All() {
				read := readAs(reader, n)
				switch {
				case read == nil:
				case checked < 0:
					withholdProof(reader, read, writer, n)
				default:
					checkReadAs(pass.Versions[checked], n, reader.Kind, read)
				}
			}
		}
	}
}

// readAs returns the node of reader whose Go type gets the values at n, a node of another version.
// It returns nil if there is none, or if the reader's own check covers those values.
func readAs(reader *rules.Version, n *model.Node) *model.Node {
	read := reader.Counterpart(n)
	if read == nil || read.Go == nil || n.InMeta() {
		return nil
	}
	isPruned := slices.ContainsFunc(reader.Resource.Versions, func(k *model.Kind) bool {
		return k.Storage && !k.Keeps(n)
	})
	isPlain := func(n *model.Node) bool { return n.IsLeaf() && !n.KeepsUnknown() }
	sameValues := isPlain(n) && isPlain(read) &&
		admitted.At(n, reader.Release).Key() == admitted.At(read, reader.Release).Key()
	if isPruned || sameValues {
		return nil
	}
	return read
}

// checkReadAs holds the values and keys at n to the Go type of read, unless the check of n's own has settled it.
func checkReadAs(v *rules.Version, n *model.Node, other *model.Kind, read *model.Node) {
	sameType := n.Go != nil && types.Identical(n.Go.Type, read.Go.Type) && n.Go.Quoted == read.Go.Quoted
	if sameType || len(v.Findings(n, name)) > 0 {
		return
	}
	decoding.TypeIn(v, n, other, read).Check()
	if keys, ok := decoding.KeyTypeIn(v, n, other, read); ok {
		keys.Check()
	}
}

// withholdProof takes the proof from a field that may get more from a version whose Go type is not being checked.
// No witness can be built for that one.
func withholdProof(reader *rules.Version, read *model.Node, writer *model.Kind, n *model.Node) {
	// Where both versions admit the same, the field's own verdict stands.
	getsMore := func(r decoding.Reader, source admitted.Source) bool {
		return source.Key() != r.Source.Key() && !r.IsProvedFor(source)
	}
	own := decoding.OwnType(reader, read)
	keys, hasKeys := decoding.KeyType(reader, read)
	getsMoreKeys := hasKeys && getsMore(keys, admitted.Keys(n))
	if getsMore(own, admitted.At(n, reader.Release)) || getsMoreKeys || leavesUndescribed(n, read) {
		reason := "version " + writer.Version + " admits more than " + own.Decoder.Name + " is known to read"
		reader.Judge(read, report.Field{Verdict: report.Tested, Reason: reason})
	}
}

// leavesUndescribed reports whether n lets values through to a typed part of read, and has no node for that part.
func leavesUndescribed(n, read *model.Node) bool {
	if !n.KeepsUnknown() && !n.IsMap() {
		return false
	}
	return slices.ContainsFunc(append([]*model.Node{read.Elem}, read.Fields...), func(part *model.Node) bool {
		isTyped := part != nil && part.Go != nil && !part.InMeta() && !known.For(part).Raw
		return isTyped && n.Child(part.Name) == nil
	})
}
