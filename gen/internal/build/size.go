package build

import (
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
)

// maxNodes bounds the schema of one version. A node takes at least 20 bytes, and etcd stores 1.5 MiB.
const maxNodes = 100_000

// fitsInMemory reports a kind whose schema would be too large to store, before controller-tools spells it out.
// 24 structs that each use the next one twice are a short file, and a schema of 16 million fields.
func (b *builder) fitsInMemory(groupKind schema.GroupKind) bool {
	fits := true
	counter := nodeCounter{parser: b.parser, counts: map[crd.TypeIdent]int{}}
	for _, pkg := range b.prog.Roots {
		ident := crd.TypeIdent{Package: pkg, Name: groupKind.Kind}
		info := b.parser.Types[ident]
		if info == nil || b.parser.GroupVersions[pkg].Group != groupKind.Group {
			continue
		}
		if counter.ofType(ident) > maxNodes {
			fits = false
			b.problems.Errorf(b.prog.Fset.Position(info.RawSpec.Pos()), "the schema of %s would have more than %d "+
				"fields, and its CRD would be too large for etcd; a type counts once for each place that uses it",
				groupKind.Kind, maxNodes)
		}
	}
	return fits
}

// nodeCounter counts the nodes of schemas in which types still refer to each other.
type nodeCounter struct {
	parser *crd.Parser
	counts map[crd.TypeIdent]int
}

// ofType stops counting just above maxNodes.
func (c nodeCounter) ofType(ident crd.TypeIdent) int {
	if count, seen := c.counts[ident]; seen {
		return count
	}
	c.counts[ident] = 0 // for a type that contains itself
	c.parser.NeedSchemaFor(ident)
	c.counts[ident] = min(c.below(ident, new(c.parser.Schemata[ident])), maxNodes+1)
	return c.counts[ident]
}

// below counts the nodes below s, which is part of the schema of the type holder.
func (c nodeCounter) below(holder crd.TypeIdent, s *apiextv1.JSONSchemaProps) (count int) {
	if s.Ref != nil {
		count += c.ofReference(holder, *s.Ref)
	}
	for _, property := range s.Properties {
		count += 1 + c.below(holder, &property)
	}
	for _, inlined := range s.AllOf {
		count += c.below(holder, &inlined)
	}
	if s.Items != nil && s.Items.Schema != nil {
		count += 1 + c.below(holder, s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		count += 1 + c.below(holder, s.AdditionalProperties.Schema)
	}
	return count
}

// ofReference counts nothing for a reference that leads nowhere, which controller-tools reports.
func (c nodeCounter) ofReference(holder crd.TypeIdent, ref string) int {
	name, importPath, err := crd.RefParts(ref)
	target := crd.TypeIdent{Package: holder.Package, Name: name}
	if importPath != "" {
		target.Package = holder.Package.Imports()[importPath]
	}
	if _, known := c.parser.Schemata[target]; err != nil || !known {
		return 0
	}
	return c.ofType(target)
}
