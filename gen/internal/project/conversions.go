package project

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/emit/conversionglue"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/converter"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/schema/mapping"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
)

// findConversions looks for the code that converts between versions, and plans what is to be generated. It compiles
// nothing.
func (p *Project) findConversions() (err error) {
	p.ConversionsGo = p.Program.Go
	if p.conversions, err = converter.Find(p.Program, p.API.Resources); err != nil {
		return err
	}
	for _, code := range p.conversions.Codes {
		code.Resource.HasConverter = true
	}
	plans, problems := mapping.Plans(p.API)
	problems = append(problems, conversionglue.CheckFunctions(p.Program, plans)...)
	for _, plan := range plans {
		switch pos := plan.Steps[0].Pos; {
		case plan.Resource.HasConverter:
			problems.Errorf(pos, "%s has a hand-written conversion too; keep one of the two",
				plan.Resource.CRD.Spec.Names.Kind)
		case p.Config.Output.Conversion == "":
			problems.Errorf(pos, "the conversion needs a folder: set output.conversion in %s", config.FileName)
		case p.generated && p.Config.Conversion == nil && !admit.NeedsWebhook(plan.Resource.CRD):
			// The server would change only the apiVersion, and prune each field that has moved.
			problems.Errorf(pos, "the CRD needs the address of the webhook: add conversion.service, with a "+
				"namespace and a name, to %s", config.FileName)
		}
		plan.Resource.HasConverter = true
	}
	p.Findings = append(p.Findings, problems...)
	if len(plans) == 0 || problems.HasErrors() {
		return nil
	}
	return p.addGenerated(plans)
}

// addGenerated has the probe compile the glue as generate would write it, since that on disk may be missing or stale.
func (p *Project) addGenerated(plans []mapping.Plan) error {
	pass, err := emit.NewPass(p.Config, p.Program, p.API)
	if err != nil {
		return err
	}
	folder := p.Config.Output.Conversion
	importPath, ok := pass.ImportPath(folder)
	if !ok {
		p.Findings = append(p.Findings, pass.Problems...)
		return nil
	}
	function := probe.Symbol{Package: importPath, Name: conversionglue.Function}
	for _, plan := range plans {
		code := converter.Generated(plan.Resource, function, plan.Steps[0].Pos)
		p.conversions.Codes = append(p.conversions.Codes, code)
	}
	name := filepath.Join(p.Config.Abs(folder), conversionglue.FileName)
	if p.conversions.Replaced[name], err = conversionglue.File(&pass); err != nil {
		return err
	}

	// The API may be a module of its own, from which the glue cannot be imported.
	seen := p.Program.Go
	if module := gobuild.ModuleDir(p.Config.Abs(folder)); module != gobuild.ModuleDir(seen.Dir) {
		p.ConversionsGo, err = gobuild.Resolve(seen.Dir, append(slices.Clip(seen.Patterns), module), p.Config.BuildTags)
	}
	return err
}

// addWebhooks tells each CRD that has conversion code where crdsmith.yaml says that it is served.
// One that has its webhook from a patch keeps that.
func (p *Project) addWebhooks() {
	c := p.Config.Conversion
	if c == nil {
		return
	}
	if len(p.conversions.Codes) == 0 && !p.Findings.HasErrors() {
		p.Findings.Warnf(p.Config.Pos(), "the key conversion has no effect: no kind has +crdsmith:convertsTo or "+
			"conversion code of its own")
	}
	for _, code := range p.conversions.Codes {
		crd := code.Resource.CRD
		if admit.NeedsWebhook(crd) {
			continue
		}
		path := cmp.Or(c.Service.Path, "/convert")
		if code.Generated {
			path = conversionglue.Path
		}
		service := &apiextv1.ServiceReference{
			Namespace: c.Service.Namespace, Name: c.Service.Name, Path: &path, Port: new(cmp.Or(c.Service.Port, 443)),
		}
		crd.Spec.Conversion = &apiextv1.CustomResourceConversion{
			Strategy: apiextv1.WebhookConverter,
			Webhook: &apiextv1.WebhookConversion{
				ClientConfig: &apiextv1.WebhookClientConfig{Service: service}, ConversionReviewVersions: []string{"v1"},
			},
		}
		if c.Certificate != "" {
			metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "cert-manager.io/inject-ca-from",
				c.Service.Namespace+"/"+c.Certificate)
		}
	}
}

// ConversionCode returns the code that converts between the versions of Kinds.
func (p *Project) ConversionCode() converter.Found {
	found := p.conversions
	found.Codes = slices.DeleteFunc(slices.Clone(found.Codes), func(code converter.Code) bool {
		return !slices.ContainsFunc(p.Kinds, func(k *model.Kind) bool { return k.Resource == code.Resource })
	})
	return found
}

// Conversions compiles what ConversionCode returns. The caller closes it.
//
// They get a probe of their own, so that a webhook's package that does not compile stops nothing else.
func (p *Project) Conversions(ctx context.Context) (*converter.Set, error) {
	found := p.ConversionCode()
	if len(found.Codes) > 0 {
		p.Progress("compiling the API's conversions")
	}
	return found.Compile(ctx, func(ctx context.Context, opts probe.Options) (*probe.Probe, error) {
		opts.Go = p.ConversionsGo
		return p.probeWith(ctx, opts)
	})
}
