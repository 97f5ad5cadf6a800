package clients

import (
	"cmp"
	"go/ast"
	"go/token"
	gotypes "go/types"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/gengo/v2/types"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/emit"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// bridge is the API as gengo's parser would present it, had its authors written
// every tag and function that code-generator expects. It is read-only once built.
type bridge struct {
	*emit.Pass
	options config.Clientset
	// importPath is that of options.Dir. The folders are below it, and are empty if they are switched off.
	importPath                                                   string
	clientsetFolder, applyFolder, listersFolder, informersFolder string

	packages []*apiPackage // by folder, then version
	// external has the package of each apply configuration that is client-go's.
	external map[types.Name]string
}

// apiPackage is one group version that gets clients.
type apiPackage struct {
	source *loader.Package
	// kinds get a client and have a CRD. tagged names the types with +genclient, which need none.
	kinds  []*model.Kind
	tagged []string
	// pos is where the first of either is declared.
	pos            token.Position
	group, version string
	// folder and goName stand for the group in output paths and in identifiers.
	folder, goName string
	// tags are the package's comment lines for the generators.
	tags    []string
	noApply bool
	types   map[string]*types.Type
}

// input is the path under which the generators know the package. They read the
// output folder and the version from its last two elements, whereas the imports
// they write follow the types, which keep their true package.
func (p *apiPackage) input() string { return path.Join("crdsmith.invalid", p.folder, p.version) }

// nodes yields the nodes of the package's kinds that have a Go type.
func (p *apiPackage) nodes() iter.Seq[*model.Node] {
	return func(yield func(*model.Node) bool) {
		for _, kind := range p.kinds {
			for n := range kind.Root.All() {
				if n.Go != nil && !yield(n) {
					return
				}
			}
		}
	}
}

func newBridge(pass *emit.Pass, options config.Clientset) *bridge {
	b := &bridge{
		Pass: pass, options: options,
		clientsetFolder: string(options.ClientsetName), applyFolder: string(options.ApplyConfigName),
		listersFolder: string(options.ListersName), informersFolder: string(options.InformersName),
	}
	comments := &comments{program: pass.Program, indexed: map[string]bool{}, byEnd: map[line]*ast.CommentGroup{}}
	for _, source := range pass.Program.Select(pass.Config.Dir, options.Packages...) {
		p := b.newPackage(source, comments)
		if p == nil {
			continue
		}
		wantsClients := b.readPackageTags(p)
		if wantsClients {
			b.packages = append(b.packages, p)
			b.vetKinds(p, comments)
		}
	}
	b.nameGroups()
	slices.SortFunc(b.packages, func(x, y *apiPackage) int {
		return cmp.Or(cmp.Compare(x.folder, y.folder), cmp.Compare(x.version, y.version))
	})

	if len(b.packages) > 0 {
		b.importPath, _ = b.ImportPath(options.Dir) // Its lack is among the problems.
	}
	c := newConverter(comments, b.pkg(""), b.packages)
	for name, pkg := range options.ApplyConfigExternals {
		dot := strings.LastIndex(name, ".")
		c.external[types.Name{Package: name[:dot], Name: name[dot+1:]}] = pkg
	}
	for _, p := range b.packages {
		b.convertTypes(p, c)
	}
	b.external = c.external
	return b
}

// newPackage returns nil if no type in source gets a client.
func (b *bridge) newPackage(source *loader.Package, comments *comments) *apiPackage {
	b.Program.Checker.Check(source)
	p := &apiPackage{source: source, types: map[string]*types.Type{}}
	scope := source.Types.Scope()
	p.tagged = slices.DeleteFunc(scope.Names(), func(name string) bool {
		return !isTagged(scope.Lookup(name), comments)
	})
	for _, kind := range b.API.Kinds {
		if kind.Package == nil || kind.Package.Path != source.PkgPath {
			continue
		}
		if slices.Contains(p.tagged, kind.Name) || b.takesUntagged(scope.Lookup(kind.Name), comments) {
			p.kinds = append(p.kinds, kind)
		}
	}
	switch {
	case len(p.kinds) > 0:
		p.group, p.version, p.pos = p.kinds[0].Group, p.kinds[0].Version, p.kinds[0].Pos()
	case len(p.tagged) > 0:
		p.group, p.version = groupOf(source), path.Base(source.PkgPath)
		p.pos = source.Fset.Position(scope.Lookup(p.tagged[0]).Pos())
	case b.options.TaggedOnly && looseTag(source).Line > 0:
		p.group, p.version, p.pos = groupOf(source), path.Base(source.PkgPath), looseTag(source)
	default:
		return nil
	}
	return p
}

// takesUntagged reports whether a kind without +genclient gets code.
func (b *bridge) takesUntagged(kind gotypes.Object, comments *comments) bool {
	if b.clientsetFolder == "" && b.options.TaggedOnly {
		return isMarkedForApply(kind, comments)
	}
	return !b.options.TaggedOnly && isRoot(kind, comments)
}

func (b *bridge) versionedFolder() string {
	return b.options.ClientsetName.Join(string(b.options.VersionedName))
}

func (b *bridge) fakeFolder() string { return path.Join(b.versionedFolder(), "fake") }

// convertTypes fills p.types.
func (b *bridge) convertTypes(p *apiPackage, c *converter) {
	scope := p.source.Types.Scope()
	for _, name := range scope.Names() {
		obj, ok := scope.Lookup(name).(*gotypes.TypeName)
		if !ok || obj.IsAlias() || obj.Type().(*gotypes.Named).TypeParams().Len() > 0 {
			continue
		}
		t := c.convert(obj.Type())
		if looksInternal(t) {
			continue
		}
		t.CommentLines, t.SecondClosestCommentLines = c.comments.above(obj)
		b.tagType(p, t, obj)
		p.types[name] = t
	}
}

// looksInternal reports whether t holds an ObjectMeta that is not serialized. A
// generator that happens on such a helper type skips its whole package.
func looksInternal(t *types.Type) bool {
	return slices.ContainsFunc(t.Members, func(m types.Member) bool {
		return m.Name == "ObjectMeta" && !isSerialized(m)
	})
}

// universe returns gengo's view of the API, and the types to visit. Each
// generator needs its own, since looking a name up adds it.
func (b *bridge) universe() (u types.Universe, inputs []string, order []*types.Type) {
	u = types.Universe{}
	for _, p := range b.packages {
		pkg := u.Package(p.input())
		pkg.Name, pkg.Dir = p.source.Name, p.source.Dir
		pkg.Comments = append([]string{"+groupName=" + p.group, "+groupGoName=" + p.goName}, p.tags...)
		pkg.Types = maps.Clone(p.types)
		u[p.source.PkgPath] = pkg

		groupVersion := types.Ref(b.provider(p, groupVersionVar), groupVersionVar)
		pkg.Variables[groupVersionVar] = groupVersion
		pkg.Types[groupVersionVar] = groupVersion // Where the fake's generator looks.
		pkg.Functions[resourceFunc] = types.Ref(b.provider(p, resourceFunc), resourceFunc)

		inputs = append(inputs, p.input())
		for _, name := range slices.Sorted(maps.Keys(p.types)) {
			order = append(order, p.types[name])
		}
	}
	return u, inputs, order
}
