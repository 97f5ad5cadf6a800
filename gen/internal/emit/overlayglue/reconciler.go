package overlayglue

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"
	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

const (
	schemaPkg = "k8s.io/apimachinery/pkg/runtime/schema"

	kustomization = `apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - role.yaml
`
)

// reconcilerFile is a package of its own, so that the hooks compile without controller-runtime.
func (p *plan) reconcilerFile(pkg string) *jen.File {
	f := p.newFile(pkg + "/reconciler")
	f.ImportName(pkg, p.name)
	f.PackageComment(fmt.Sprintf("// Package reconciler is the controller of %s.", p.kind.Name))
	guard(f)

	f.Line()
	for _, r := range p.rules() {
		f.Commentf("+kubebuilder:rbac:groups=%q,resources=%s,verbs=%s", r.APIGroups[0], r.Resources[0],
			strings.Join(r.Verbs, ";"))
	}
	effects := jen.Qual(pkg, "Effects")
	doc(f, "Controller watches each %s and %s, writes the overlays' status,\nand is the source for [%s.NewHooks].",
		p.kind.Name, p.pool.Name, p.name)
	f.Type().Id("Controller").Op("=").Qual(controllerPkg, "Controller").Types(effects)

	counts := jen.Dict{}
	for count, n := range p.counts {
		counts[jen.Id(exported(string(count)))] = jen.Lit(n.Name)
	}
	api := jen.Dict{
		jen.Id("Overlay"):   gvk(p.kind),
		jen.Id("Pool"):      gvk(p.pool),
		jen.Id("Adapt"):     jen.Qual(pkg, "Adapt"),
		jen.Id("AdaptPool"): jen.Qual(pkg, "AdaptPool"),
		jen.Id("Counts"):    jen.Qual(controllerPkg, "CountFields").Values(counts),
	}
	if p.poolMetadata {
		api[jen.Id("PoolMetadata")] = jen.True()
	}
	doc(f, "New returns a controller. Its SetupWithManager adds it to a manager, whose scheme needs neither kind.")
	f.Func().Id("New").Params(jen.Id("options").Qual(controllerPkg, "Options")).Op("*").Id("Controller").Block(
		jen.Return(jen.Qual(controllerPkg, "New").Call(
			jen.Qual(controllerPkg, "API").Types(kindCode(p.kind), kindCode(p.pool), effects).Values(api),
			jen.Id("options"),
		)),
	)
	return f
}

func gvk(k *model.Kind) jen.Code {
	return jen.Qual(schemaPkg, "GroupVersionKind").Values(
		jen.Id("Group").Op(":").Lit(k.Group),
		jen.Id("Version").Op(":").Lit(k.Version),
		jen.Id("Kind").Op(":").Lit(k.Name),
	)
}

type rule struct {
	APIGroups []string `json:"apiGroups"`
	Resources []string `json:"resources"`
	Verbs     []string `json:"verbs"`
}

// rules is all that the controller asks of the apiserver. The status rule is
// last, so that a kustomization for observing can remove it by position.
func (p *plan) rules() []rule {
	allow := func(group, resource string, verbs ...string) rule {
		return rule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	return []rule{
		allow(p.kind.Group, p.kind.Plural, "list", "watch"),
		allow(p.pool.Group, p.pool.Plural, "list", "watch"),
		allow("", "events", "create", "patch"),
		allow(p.kind.Group, p.kind.Plural+"/status", "patch"),
	}
}

func (p *plan) role() ([]byte, error) {
	metadata := map[string]string{"name": strings.ToLower(p.kind.Name) + "-controller"}
	return yaml.Marshal(struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Metadata   map[string]string `json:"metadata"`
		Rules      []rule            `json:"rules"`
	}{"rbac.authorization.k8s.io/v1", "ClusterRole", metadata, p.rules()})
}
