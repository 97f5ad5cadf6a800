package poison

import (
	"go/types"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/proof"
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
				case len(pass.Versions[checked].Findings(n, name)) == 0:
					decoding.TypeIn(pass.Versions[checked], n, reader.Kind, read).Check()
				}
			}
		}
	}
}

// readAs returns the node of reader whose Go type gets the values at n, a node of another version.
// It returns nil if there is none, or if the checks of the two versions alone cover the pair.
func readAs(reader *rules.Version, n *model.Node) *model.Node {
	read := reader.Counterpart(n)
	if read == nil || read.Go == nil || n.InMeta() {
		return nil
	}
	isPruned := slices.ContainsFunc(reader.Resource.Versions, func(k *model.Kind) bool {
		return k.Storage && !k.Keeps(n)
	})
	sameType := n.Go != nil && types.Identical(n.Go.Type, read.Go.Type)
	isPlain := func(n *model.Node) bool { return n.IsLeaf() && !n.KeepsUnknown() }
	sameValues := isPlain(n) && isPlain(read) &&
		admitted.At(n, reader.Release).Key() == admitted.At(read, reader.Release).Key()
	if isPruned || sameType || sameValues {
		return nil
	}
	return read
}

// withholdProof takes the proof from a field that may get more from a version whose Go type is not being checked.
// No witness can be built for that one.
func withholdProof(reader *rules.Version, read *model.Node, writer *model.Kind, n *model.Node) {
	source := admitted.At(n, reader.Release)
	if source.Key() == admitted.At(read, reader.Release).Key() {
		return
	}
	if decoder := known.For(read); proof.Compare(reader.Values(source), decoder).Gap != "" {
		reason := "version " + writer.Version + " admits more than " + decoder.Name + " is known to read"
		reader.Judge(read, report.Field{Verdict: report.Tested, Reason: reason})
	}
}
