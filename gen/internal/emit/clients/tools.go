package clients

import (
	"errors"
	"fmt"
	"go/token"
	"maps"
	"os"

	applyargs "k8s.io/code-generator/cmd/applyconfiguration-gen/args"
	applygen "k8s.io/code-generator/cmd/applyconfiguration-gen/generators"
	clientargs "k8s.io/code-generator/cmd/client-gen/args"
	clientgen "k8s.io/code-generator/cmd/client-gen/generators"
	clienttypes "k8s.io/code-generator/cmd/client-gen/types"
	informerargs "k8s.io/code-generator/cmd/informer-gen/args"
	informergen "k8s.io/code-generator/cmd/informer-gen/generators"
	listerargs "k8s.io/code-generator/cmd/lister-gen/args"
	listergen "k8s.io/code-generator/cmd/lister-gen/generators"
	"k8s.io/gengo/v2/generator"
	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
)

// tool is one of code-generator's commands. It sets the context's namers, and
// returns the packages to write.
type tool func(*bridge, *generator.Context) ([]generator.Target, error)

// tools returns those that are switched on.
func (b *bridge) tools() (tools []tool) {
	if b.clientsetFolder != "" {
		tools = append(tools, clientset)
	}
	if b.applyFolder != "" {
		tools = append(tools, applyConfigurations)
	}
	if b.listersFolder != "" {
		tools = append(tools, listers)
	}
	if b.informersFolder != "" {
		tools = append(tools, informers)
	}
	return tools
}

func (b *bridge) run(t tool) (files output.Files, err error) {
	defer func() {
		// The generators panic on types that they did not foresee.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	sink := &memory{bridge: b}
	c := &generator.Context{FileTypes: map[string]generator.FileType{generator.GoFileType: sink}}
	c.Universe, c.Inputs, c.Order = b.universe()
	targets, err := t(b, c)
	if err != nil {
		return nil, err
	}
	c.Namers["private"] = keywordSafe{c.Namers["private"]}
	moved := b.movedSymbols()
	for _, target := range targets {
		if err := c.ExecuteTarget(adapted{target, moved}); err != nil {
			return nil, err
		}
	}
	return sink.format()
}

// adapted is a target as we run it.
type adapted struct {
	generator.Target
	moved map[types.Name]types.Name
}

// Dir keeps gengo from creating the target's folder, by naming one that exists.
func (adapted) Dir() string { return "." }

func (a adapted) Generators(c *generator.Context) (generators []generator.Generator) {
	for _, g := range a.Target.Generators(c) {
		generators = append(generators, respelling{g, a.moved})
	}
	return generators
}

// keywordSafe lets a kind be called Package or Import.
type keywordSafe struct{ namer.Namer }

func (n keywordSafe) Name(t *types.Type) string {
	name := n.Namer.Name(t)
	if token.IsKeyword(name) {
		return name + "Object"
	}
	return name
}

func applyConfigurations(b *bridge, c *generator.Context) (_ []generator.Target, err error) {
	schema, err := b.openAPI()
	if err != nil {
		return nil, err
	}
	// The generator takes the schema only from a file.
	file, err := os.CreateTemp("", "crdsmith-openapi-*.json")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Remove(file.Name())) }()
	_, err = file.Write(schema)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	args := applyargs.New()
	args.OutputDir, args.OutputPkg = b.dir(b.applyFolder), b.pkg(b.applyFolder)
	args.OpenAPISchemaFilePath = file.Name()
	args.ExternalApplyConfigurations = maps.Clone(b.external) // The generator adds to it.
	c.Namers = applygen.NameSystems()
	return applygen.GetTargets(c, args), nil
}

func clientset(b *bridge, c *generator.Context) ([]generator.Target, error) {
	args := clientargs.New()
	args.OutputDir, args.OutputPkg = b.dir(b.clientsetFolder), b.pkg(b.clientsetFolder)
	args.ClientsetName, args.PrefersProtobuf = string(b.options.VersionedName), b.options.PrefersProtobuf
	if b.applyFolder != "" {
		args.ApplyConfigurationPackage = b.pkg(b.applyFolder)
	}
	for i, p := range b.packages {
		if i == 0 || b.packages[i-1].folder != p.folder {
			next := clienttypes.GroupVersions{PackageName: p.folder, Group: clienttypes.Group(p.folder)}
			args.Groups = append(args.Groups, next)
		}
		group := &args.Groups[len(args.Groups)-1]
		version := clienttypes.PackageVersion{Version: clienttypes.Version(p.version), Package: p.input()}
		group.Versions = append(group.Versions, version)
	}
	c.Namers = clientgen.NameSystems(b.options.PluralExceptions)
	return clientgen.GetTargets(c, args), nil
}

func listers(b *bridge, c *generator.Context) ([]generator.Target, error) {
	c.Namers = listergen.NameSystems(b.options.PluralExceptions)
	args := &listerargs.Args{OutputDir: b.dir(b.listersFolder), OutputPkg: b.pkg(b.listersFolder)}
	return listergen.GetTargets(c, args), nil
}

func informers(b *bridge, c *generator.Context) ([]generator.Target, error) {
	var exceptions []string
	for name, plural := range b.options.PluralExceptions {
		exceptions = append(exceptions, name+":"+plural)
	}
	c.Namers = informergen.NameSystems(b.options.PluralExceptions)
	return informergen.GetTargets(c, &informerargs.Args{
		OutputDir:                 b.dir(b.informersFolder),
		OutputPkg:                 b.pkg(b.informersFolder),
		VersionedClientSetPackage: b.pkg(b.versionedFolder()),
		PluralExceptions:          exceptions,
		ListersPackage:            b.pkg(b.listersFolder),
	}), nil
}
