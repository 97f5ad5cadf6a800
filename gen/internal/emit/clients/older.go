package clients

import (
	"bytes"
	"fmt"
	"go/format"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/crdsmith/crdsmith/gen/internal/emit/output"
	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// One binary links one code-generator, whose text needs the client-go of the same release. This file takes out
// what each release added, so that the clients compile with the project's own, and keep the Go API that they had.

// part is a set of files in a clientset.
type part int

const (
	inClientset part = iota
	inApplyConfigurations
	inInformers
)

// edit replaces each match of a pattern in formatted source.
type edit struct {
	part        part
	pattern     string
	replacement string
}

const (
	// doc matches the comment above a declaration or a member, and block the rest of a declaration from its brace.
	doc   = `(?m)(?:^\t?//.*\n)*`
	block = `\{\n(?:(?:\t.*)?\n)*\}\n`
	// In a file of one kind's informer, kindWord stands for that kind.
	kindWord = "<KIND>"
)

// undo has the edits that take the text of a release to that of the one before, newest first.
var undo = []struct {
	release string
	edits   []edit
}{
	{"v0.37", []edit{
		{inClientset, `(Discovery\(\) \w+\.DiscoveryInterface)s`, "$1"},
		{inApplyConfigurations, "`json:\"\"`", "`json:\",inline\"`"},

		{inInformers, `(?m)(\(\) |^// \w+ returns a )Typed(\w+Informer(?:$| \{|\.))`, "$1$2"},
		{inInformers, ` Prefer using the type-safe variant .*|\n// If you really need an independent one, .*`, ""},
		{inInformers, doc + `^type Typed<KIND>Informer interface ` + block, ""},
		{inInformers, doc + `^type \w+ (?:= )?\w+\.(?:Typed\w+|DeletedObject)\[.*\n`, ""},
		{inInformers, doc + `^func NewTyped(?:Filtered)?<KIND>Informer\(.*` + block, ""},
		{inInformers, doc + `^func To(?:Typed<KIND>|<KIND>Index)Informer\(.*` + block, ""},
		{inInformers, doc + `^(?:type |func \(a \*)\w+TypedInformerAdapter\b.*` + block, ""},
		// What remains of the typed functions takes the place of the plain ones, which only call them.
		{inInformers, doc + `^func New<KIND>InformerWithOptions\(.*` + block, ""},
		{inInformers, `NewTyped(<KIND>InformerWithOptions)`, "New$1"},
		{inInformers, `(Informer\(\) \S+ \{\n)\treturn f\.TypedInformer\(\)\n\}\n\n.*\n`, "$1"},
		{inInformers, `\w+\.NewTypedSharedIndexInformer\[\S+\]\((f\.factory.*)\)`, "$1"},
		{
			inInformers,
			`(?s)<KIND>IndexInformer (\{\n.*?return )(\w+)\.NewTypedSharedIndexInformer\[\S+\]\((.*?\n\t\))\)`,
			"$2.SharedIndexInformer $1$3",
		},
	}},
	{"v0.36", []edit{
		{inInformers, `\tgvr := .*\n\tidentifier := .*\n|\t+Identifier: +identifier,\n`, ""},
		{inInformers, `InformerName: f\.factory\.InformerName\(\), |\tf\.informerName\.Release\(\)\n`, ""},
		{inInformers, doc + `^\t[iI]nformerName(?:\(\))? +\*\w+\.InformerName\n`, ""},
		{inInformers, doc + `^func (?:WithInformerName|\(f \*sharedInformerFactory\) InformerName)\(.*` + block, ""},

		{inInformers, `(?s)//\n// It is typically used like this:\n.*?\n(type )`, "$1"},
		{inInformers, `\t//\n\t// Contextual logging: .*\n`, ""},
		{inInformers, doc + `^\t(?:Start|WaitForCacheSync)WithContext\(.*\n`, ""},
		{inInformers, `\tf\.StartWithContext\(.*\n\}\n\n.*\n`, ""},
		{inInformers, `informer\.RunWithContext\(ctx\)`, "informer.Run(stopCh)"},
		{inInformers, `\tresult := f\.WaitForCacheSyncWithContext\(.*\n.*\n\}\n\n.*\n`, ""},
		{inInformers, `(?s)\t// Wait for informers to sync, without polling\..*?\n\treturn res\n`, `
			synced := map[reflect.Type]bool{}
			for informerType, informer := range informers {
				synced[informerType] = cache.WaitForCacheSync(stopCh, informer.HasSynced)
			}
			return synced` + "\n"},
	}},
}

// release returns the version whose text the clients get, or "" for the newest.
func (b *bridge) release() string {
	version, asked := b.clientGoVersion(), b.options.CodeGenerator
	if version == "" || asked != "" && semver.Compare(asked, version) < 0 {
		return asked
	}
	return version
}

// ReleaseOf returns the latest release of code-generator that has the Go API of a clientset with these files, or ""
// if that is the newest. informers is the text of the informers' factory, and is empty if there are none.
func ReleaseOf(clientset, informers []byte) string {
	switch {
	case len(informers) > 0 && !bytes.Contains(informers, []byte("InformerName()")):
		return "v0.35"
	case bytes.Contains(clientset, []byte(".DiscoveryInterface\n")):
		return "v0.36"
	}
	return ""
}

// clientGoVersion returns the version of client-go that the clients are compiled with, or "" if nothing says.
// A module that lacks client-go will take the one that goes with its apimachinery.
func (b *bridge) clientGoVersion() string {
	const apimachinery = "k8s.io/apimachinery"
	if goMod, err := gobuild.GoMod(b.dir("")); err == nil {
		for _, module := range []string{"k8s.io/client-go", apimachinery} {
			if version := gobuild.Required(goMod, module); version != "" {
				return version
			}
		}
	}
	if pkg := b.Program.Package(metaPkg); pkg != nil && pkg.Module != nil {
		return pkg.Module.Version
	}
	return ""
}

var informerOfKind = regexp.MustCompile(`(?m)^func ToTyped(\S+)Informer\(`)

// fitClientGo rewrites the files for a version of client-go.
func (b *bridge) fitClientGo(files output.Files, version string) error {
	var edits []edit
	for _, step := range undo {
		if version != "" && semver.Compare(semver.MajorMinor(version), step.release) < 0 {
			edits = append(edits, step.edits...)
		}
	}
	folders := map[part]string{
		inClientset: b.clientsetFolder, inApplyConfigurations: b.applyFolder, inInformers: b.informersFolder,
	}
	for name, original := range files {
		var kind string
		if found := informerOfKind.FindSubmatch(original); found != nil {
			kind = string(found[1])
		}
		text := original
		for _, e := range edits {
			folder := folders[e.part]
			if folder == "" || !strings.HasPrefix(name, b.file(folder)+"/") {
				continue
			}
			pattern := regexp.MustCompile(strings.ReplaceAll(e.pattern, kindWord, kind))
			text = pattern.ReplaceAll(text, []byte(e.replacement))
		}
		if bytes.Equal(text, original) {
			continue
		}
		tidied, err := dropUnusedImports(name, text)
		if err != nil {
			return fmt.Errorf("writing clients for client-go %s: %w", version, err)
		}
		files[name] = tidied
	}
	return nil
}

func dropUnusedImports(name string, text []byte) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, text, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	for _, spec := range slices.Clone(file.Imports) {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil && !astutil.UsesImport(file, pkg) {
			astutil.DeleteNamedImport(fset, file, spec.Name.Name, pkg)
		}
	}
	var formatted bytes.Buffer
	if err := format.Node(&formatted, fset, file); err != nil {
		return nil, err
	}
	return format.Source(formatted.Bytes())
}
