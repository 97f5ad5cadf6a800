package decoding

import (
	"go/types"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/known"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules"
	"github.com/crdsmith/crdsmith/gen/internal/schema/admitted"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/memo"
)

// Reader pairs the values of a node, or its keys, with one piece of code that has to read them.
type Reader struct {
	Version *rules.Version
	Node    *model.Node
	Keys    bool
	// Source says what is admitted, and Decoder what is known of the code.
	Source  admitted.Source
	Decoder *known.Decoder
	// IsParser is set if the controller runs the code, some time after the object is decoded.
	IsParser bool
	// Run hands one value to the code. Readers with the same ID have the same Run. ID is empty if
	// Run depends on the node's surroundings.
	Run func(known.Value) rules.Answer
	ID  string

	// Other is set if the code is the Go type of another version than Version, and nothing converts between them.
	Other *model.Kind

	// Extra are candidates that the schema alone does not suggest.
	Extra []known.Value
	// keepsUnknown is set if the schema keeps values that it does not describe, and Go has types for them.
	keepsUnknown bool
}

// Reading is a candidate with what a reader made of it.
type Reading struct {
	Value known.Value
	rules.Answer
}

// memos are shared by all readers of a run.
type memos struct {
	answers  memo.Map[[2]string, rules.Answer] // by the reader's ID and the value
	analyses memo.Map[Key, *analysis]
	remedies memo.Map[Key, remedy]
	holdings memo.Map[holdingKey, holding]
}

func (r Reader) memos() *memos { return rules.Shared[memos](r.Version) }

// Key is the same for readers that are alike in both code and schema.
type Key struct {
	code, schema string
	// node is set for a reader that is like no other.
	node *model.Node
}

// Key returns the key under which to remember what is learnt about r.
func (r Reader) Key() Key {
	if r.ID == "" || r.Extra != nil {
		return Key{code: r.ID, node: r.Node}
	}
	return Key{code: r.ID, schema: r.Source.Key()}
}

// Admitted returns the values that the code has to read.
func (r Reader) Admitted() admitted.Values { return r.Version.Values(r.Source) }

// Read is Run, but asks the probe only once for the same code and value.
func (r Reader) Read(value known.Value) Reading {
	run := func() rules.Answer { return r.Run(value) }
	if r.ID == "" {
		return Reading{value, run()}
	}
	return Reading{value, r.memos().answers.Get([2]string{r.ID, known.Identity(value)}, run)}
}

// OwnType returns the reader that is the Go type of n.
func OwnType(v *rules.Version, n *model.Node) Reader { return TypeIn(v, n, v.Kind, n) }

// TypeIn returns the reader of the values at n that is the Go type of typed, a node of any version of the kind.
func TypeIn(v *rules.Version, n *model.Node, version *model.Kind, typed *model.Node) Reader {
	part, id := probe.PartOf(version, typed)
	r := Reader{
		Version: v, Node: n, Source: v.Source(n), Decoder: known.For(typed), ID: id,
		Run: func(value known.Value) rules.Answer { return v.Decoders.Decode(part, value) },
	}
	if version != v.Kind {
		r.Other = version
	}
	_, isBasic := typed.Go.Base().Underlying().(*types.Basic)
	if isBasic && typed.Go.Quoted {
		r.Decoder = known.Custom(r.Decoder.Name + " with the string option")
	}
	switch {
	case r.Decoder.Custom && !n.IsLeaf():
		r.Extra = v.Builder.Values(n)
	case !r.Decoder.Custom && !r.Decoder.Raw:
		r.Extra = mistyped(v, n, typed)
		r.keepsUnknown = r.Extra != nil
	}
	return r
}

// KeyType returns the reader of the keys of n, if both the schema and Go have a plain map there.
func KeyType(v *rules.Version, n *model.Node) (Reader, bool) { return KeyTypeIn(v, n, v.Kind, n) }

// KeyTypeIn is KeyType for the Go type of typed, a node of any version of the kind.
func KeyTypeIn(v *rules.Version, n *model.Node, version *model.Kind, typed *model.Node) (Reader, bool) {
	if typed.Go == nil || !n.IsMap() || typed.Go.DecodesItself() {
		return Reader{}, false
	}
	m, isMap := typed.Go.Base().Underlying().(*types.Map)
	if !isMap {
		return Reader{}, false
	}
	part, _ := probe.PartOf(version, typed)
	part.Steps = append(part.Steps, probe.Key)
	part.Options = ""
	r := Reader{
		Version: v, Node: n, Keys: true, Source: admitted.Keys(n),
		Decoder: known.ForKey(m.Key()), ID: "key " + types.TypeString(m.Key(), nil),
		Run: func(value known.Value) rules.Answer {
			return v.Decoders.Decode(part, map[string]bool{report.Spell(value): true})
		},
	}
	if version != v.Kind {
		r.Other = version
	}
	return r, true
}
