package clients

import (
	"go/token"
	gotypes "go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/code-generator/cmd/client-gen/generators/util"
	"k8s.io/code-generator/pkg/apidefinitions"
	genutil "k8s.io/code-generator/pkg/util"
	"k8s.io/gengo/v2/namer"
	"k8s.io/gengo/v2/types"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

var (
	rootMarker = regexp.MustCompile(`^\s*\+(kubebuilder:object:root(=true)?|` +
		`k8s:deepcopy-gen:interfaces=.*k8s\.io/apimachinery/pkg/runtime\.Object.*)\s*$`)
	clientTag = regexp.MustCompile(`^\s*\+genclient\s*$`)
	groupTag  = regexp.MustCompile(`^\s*\+groupName="?([^"\s]*)`)

	versionName    = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
	applyMarker    = regexp.MustCompile(`^\s*\+kubebuilder:ac:generate(=\w+)?\s*$`)
	resourceMarker = regexp.MustCompile(`^\s*\+kubebuilder:resource\b`)
	// replacedTag matches the tags that tagType writes anew.
	replacedTag  = regexp.MustCompile(`^\s*\+(genclient:(nonNamespaced|skipVerbs|onlyVerbs|readonly)|resourceName)\b`)
	generatorTag = regexp.MustCompile(`^\s*\+k8s:(client|lister|informer|applyconfiguration)-gen\b`)
)

// isRoot reports whether a kind gets a client. controller-tools also takes templates for kinds.
func isRoot(obj gotypes.Object, comments *comments) bool {
	doc, detached := comments.above(obj)
	return isObject(obj, comments) || slices.ContainsFunc(slices.Concat(detached, doc), clientTag.MatchString)
}

// isMarkedForApply reports whether controller-gen writes an apply configuration for a kind.
func isMarkedForApply(obj gotypes.Object, comments *comments) bool {
	doc, detached := comments.above(obj)
	lines := slices.Concat(detached, doc)
	for _, line := range lines {
		if found := applyMarker.FindStringSubmatch(line); found != nil {
			return found[1] != "=false"
		}
	}
	return slices.ContainsFunc(lines, resourceMarker.MatchString)
}

// isObject reports whether a type is a runtime.Object, or will be once it has its deepcopy code.
func isObject(obj gotypes.Object, comments *comments) bool {
	doc, detached := comments.above(obj)
	method, _, _ := gotypes.LookupFieldOrMethod(obj.Type(), true, nil, "DeepCopyObject")
	return method != nil || slices.ContainsFunc(slices.Concat(detached, doc), rootMarker.MatchString)
}

// isTagged reports whether obj is a type that client-gen writes a client for.
func isTagged(obj gotypes.Object, comments *comments) bool {
	if name, isType := obj.(*gotypes.TypeName); !isType || name.IsAlias() {
		return false
	}
	doc, detached := comments.above(obj)
	if !slices.ContainsFunc(slices.Concat(detached, doc), clientTag.MatchString) {
		return false
	}
	// An aggregated server's internal version has the tag too, and no JSON.
	fields, isStruct := obj.Type().Underlying().(*gotypes.Struct)
	for i := 0; isStruct && i < fields.NumFields(); i++ {
		if fields.Field(i).Name() == "ObjectMeta" {
			return model.ParseTag(fields.Tag(i)).Present
		}
	}
	return true
}

// looseTag returns where a version's package has +genclient at all. To kube_codegen.sh that is enough, so projects
// keep a version in their clientset after its last kind has gone.
func looseTag(pkg *loader.Package) token.Position {
	if !versionName.MatchString(path.Base(pkg.PkgPath)) {
		return token.Position{}
	}
	for _, file := range pkg.Syntax {
		for _, group := range file.Comments {
			if slices.ContainsFunc(commentLines(group), clientTag.MatchString) {
				return pkg.Fset.Position(group.Pos())
			}
		}
	}
	return token.Position{}
}

// groupOf returns the group of a package that has no CRD to tell by. Without a tag, it is the folder above.
func groupOf(pkg *loader.Package) string {
	for _, group := range packageComments(pkg) {
		for _, line := range commentLines(group) {
			if found := groupTag.FindStringSubmatch(line); found != nil {
				return found[1]
			}
		}
	}
	return path.Base(path.Dir(pkg.PkgPath))
}

// readPackageTags vets the package's tags, over which a generator would end
// the process, and reports whether the package wants clients.
func (b *bridge) readPackageTags(p *apiPackage) bool {
	var tagged token.Position
	for _, group := range packageComments(p.source) {
		pos, lines := p.source.Fset.Position(group.Pos()), commentLines(group)
		values, err := genutil.ExtractCommentTagsWithoutArguments("+", []string{"groupGoName"}, lines)
		if err != nil {
			b.Problems.Errorf(pos, "%v", err)
		}
		for _, name := range values["groupGoName"] {
			p.goName = namer.IC(name)
			if !token.IsIdentifier(p.goName) {
				b.Problems.Errorf(pos, "+groupGoName wants a Go identifier, not %q", name)
			}
		}
		for _, line := range lines {
			if generatorTag.MatchString(line) {
				p.tags = append(p.tags, line)
				tagged = pos
			}
		}
	}
	enabled := func(spec apidefinitions.Spec) bool {
		activation, err := apidefinitions.Identify(&types.Package{Comments: p.tags}, spec)
		if err != nil {
			b.Problems.Errorf(tagged, "%v", err)
		}
		return err == nil && activation.ShouldGenerate()
	}
	p.noApply = !enabled(apidefinitions.ApplyConfiguration) || b.applyFolder == ""
	informers, listers := enabled(apidefinitions.Informer), enabled(apidefinitions.Lister)
	if informers && !listers {
		b.Problems.Errorf(tagged,
			"informers need listers: add +k8s:informer-gen=false, or remove +k8s:lister-gen=false")
	}
	return enabled(apidefinitions.Client)
}

// tagType vets the genclient tags of t and, on a kind, completes them from its
// CRD, which decides where the apiserver serves it.
func (b *bridge) tagType(p *apiPackage, t *types.Type, obj *gotypes.TypeName) {
	pos := p.source.Fset.Position(obj.Pos())
	tags, err := util.ParseClientGenTags(slices.Concat(t.SecondClosestCommentLines, t.CommentLines))
	if err != nil {
		b.Problems.Errorf(pos, "%s: %v", obj.Name(), err)
		return
	}
	for _, verb := range tags.SkipVerbs {
		if !slices.Contains(util.SupportedVerbs, verb) {
			b.Problems.Warnf(pos, "+genclient:skipVerbs names %q; the verbs are %s",
				verb, strings.Join(util.SupportedVerbs, ", "))
		}
	}
	i := slices.IndexFunc(p.kinds, func(k *model.Kind) bool { return k.Name == obj.Name() })
	if i < 0 {
		return
	}
	kind := p.kinds[i]

	added := []string{"+genclient", "+resourceName=" + kind.Plural}
	// A published client keeps its methods and their parameters, if only it can work with them.
	asTagged := b.options.TaggedOnly && slices.Contains(p.tagged, kind.Name)
	if !kind.Namespaced && (tags.NonNamespaced || !asTagged) {
		added = append(added, "+genclient:nonNamespaced")
	} else if tags.NonNamespaced {
		b.Problems.Warnf(pos, "%s has +genclient:nonNamespaced, but its CRD and so its client are namespaced; "+
			"remove the tag, or add +kubebuilder:resource:scope=Cluster", kind.Name)
	}
	if !kind.HasStatus && !tags.NoStatus && !asTagged {
		added = append(added, "+genclient:noStatus")
	}
	skip := tags.SkipVerbs
	if p.noApply {
		skip = append(skip, "apply", "applyStatus")
	}
	if tags.HasVerb("list") && !tags.NoVerbs && obj.Pkg().Scope().Lookup(kind.Name+"List") == nil {
		b.Problems.Warnf(pos, "%s gets no List, Watch, lister or informer without a type %[1]sList", kind.Name)
		skip = append(skip, "list", "watch", "deleteCollection")
	}
	if len(skip) > 0 {
		added = append(added, "+genclient:skipVerbs="+strings.Join(skip, ","))
	}
	t.SecondClosestCommentLines = slices.Clip(slices.DeleteFunc(t.SecondClosestCommentLines, replacedTag.MatchString))
	t.CommentLines = append(slices.DeleteFunc(t.CommentLines, replacedTag.MatchString), added...)
}
