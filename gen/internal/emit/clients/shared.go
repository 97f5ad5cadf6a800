package clients

import (
	"encoding/json"
	"fmt"
	"go/types"

	"k8s.io/kube-openapi/pkg/util"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// sharer gives each Go struct one definition, to which all its places refer. Spelt out at each place, the schema
// of one pod template takes a quarter of a megabyte of generated code.
type sharer struct {
	definitions map[string]*mergeSchema
	// names has the name of each definition, by its Go type and its content. Markers can make two places differ.
	names map[string]string
}

// shareStructs takes the structs out of the definitions of the kinds.
func (b *bridge) shareStructs(definitions map[string]*mergeSchema) {
	s := sharer{definitions: definitions, names: map[string]string{}}
	for _, p := range b.packages {
		for _, kind := range p.kinds {
			s.shareBelow(kind.Root, definitions[util.ToRESTFriendlyName(p.source.PkgPath+"."+kind.Name)])
		}
	}
}

func (s sharer) shareBelow(n *model.Node, schema *mergeSchema) {
	for _, field := range n.Fields {
		if property := schema.Properties[field.Name]; property != nil {
			schema.Properties[field.Name] = s.share(field, property)
		}
	}
	if schema.Items != nil && n.Elem != nil {
		schema.Items = s.share(n.Elem, schema.Items)
	}
	if schema.Values != nil && n.Elem != nil {
		schema.Values = s.share(n.Elem, schema.Values)
	}
}

// share returns what stands in the place of the schema of n.
func (s sharer) share(n *model.Node, schema *mergeSchema) *mergeSchema {
	s.shareBelow(n, schema)
	if n.Go == nil || len(schema.Properties) == 0 {
		return schema
	}
	named, ok := n.Go.Base().(*types.Named)
	if !ok {
		return schema
	}
	goName := util.ToRESTFriendlyName(named.Obj().Pkg().Path() + "." + named.Obj().Name())
	content, _ := json.Marshal(schema) // a schema always encodes
	key := goName + string(content)
	if s.names[key] == "" {
		name := goName
		for i := 2; s.definitions[name] != nil; i++ {
			name = fmt.Sprintf("%s-%d", goName, i)
		}
		s.names[key] = name
		s.definitions[name] = schema
	}
	return &mergeSchema{Ref: "#/definitions/" + s.names[key]}
}
