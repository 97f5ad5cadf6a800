package config

import (
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/semver"
)

// Folder is a slash-separated path from Config.Dir to a folder of the repository. It is empty when
// the output is switched off, which the file spells false.
type Folder string

// UnmarshalYAML reads a path, false for none, or true to keep the default.
func (f *Folder) UnmarshalYAML(n *yaml.Node) error {
	var on bool
	if n.Style == 0 && n.Decode(&on) == nil {
		if !on {
			*f = ""
		}
		return nil
	}
	// A name in place of each step up leaves what IsLocal has against the rest: a root, a drive or a device.
	isRelative := filepath.IsLocal(strings.ReplaceAll(n.Value, "..", "up"))
	if n.Kind != yaml.ScalarNode || !isRelative || strings.Contains(n.Value, `\`) {
		return faultAt(n, "want a folder, relative to this file and written with /, or false to switch the output off")
	}
	*f = Folder(path.Clean(n.Value))
	return nil
}

// Join returns the slash-separated path of a file in the folder.
func (f Folder) Join(elem ...string) string { return path.Join(string(f), path.Join(elem...)) }

func faultAt(n *yaml.Node, message string) error {
	return &yaml.TypeError{Errors: []string{"line " + strconv.Itoa(n.Line) + ": " + message}}
}

// CRDFolder is one folder of CRD manifests.
type CRDFolder struct {
	Dir Folder `yaml:"dir"`
	// Packages are patterns that choose among Config.Packages. With none, the folder has every CRD.
	Packages []string `yaml:"packages"`
	// MaxDescLen shortens the descriptions in this folder alone.
	MaxDescLen *int   `yaml:"maxDescLen"`
	Header     Header `yaml:"header"`
}

// CRDFolders is empty when no CRDs are written.
type CRDFolders []CRDFolder

// UnmarshalYAML reads what a Folder does, one entry, or a list of either.
func (c *CRDFolders) UnmarshalYAML(n *yaml.Node) (err error) {
	*c, err = decodeEntries(n, CRDFolder{Dir: defaultCRDs}, func(entry *CRDFolder) *Folder { return &entry.Dir })
	return err
}

// ChartFolders are folders among a Helm chart's templates, which get a template for each CRD.
type ChartFolders []CRDFolder

// UnmarshalYAML reads what CRDFolders do, but there is no default folder.
func (c *ChartFolders) UnmarshalYAML(n *yaml.Node) (err error) {
	const unnamed = "/" // No file can spell it.
	*c, err = decodeEntries(n, CRDFolder{Dir: unnamed}, func(entry *CRDFolder) *Folder { return &entry.Dir })
	if slices.ContainsFunc(*c, func(folder CRDFolder) bool { return folder.Dir == unnamed }) {
		return faultAt(n, "name a folder among the chart's templates, such as charts/op/templates/crds")
	}
	return err
}

// Clientset is what one call of kube_codegen.sh's gen_client writes.
type Clientset struct {
	Dir Folder `yaml:"dir"`
	// Packages are patterns that choose among Config.Packages. With none, the clientset has them all.
	Packages []string `yaml:"packages"`
	// TaggedOnly leaves out the kinds that lack +genclient, as client-gen does.
	TaggedOnly bool `yaml:"taggedOnly"`
	// CodeGenerator is a release such as v0.35, whose Go API the clients keep under a later client-go.
	CodeGenerator string `yaml:"codeGenerator"`
	// Header takes the place of Config.Header.
	Header Header `yaml:"header"`

	// These are folders below Dir, but for VersionedName, which is below ClientsetName. All others can be off.
	// Without the clientset, TaggedOnly also takes the kinds that controller-gen's applyconfiguration does.
	ClientsetName   Folder `yaml:"clientsetName"`
	VersionedName   Folder `yaml:"versionedName"`
	ApplyConfigName Folder `yaml:"applyConfigName"`
	ListersName     Folder `yaml:"listersName"`
	InformersName   Folder `yaml:"informersName"`

	// ApplyConfigExternals maps a type, as PACKAGE.NAME, to the package of its apply configuration.
	// Kubernetes' own types need no entry.
	ApplyConfigExternals map[string]string `yaml:"applyConfigExternals"`
	// PluralExceptions maps the name of a type to its plural in Go names.
	PluralExceptions map[string]string `yaml:"pluralExceptions"`
	PrefersProtobuf  bool              `yaml:"prefersProtobuf"`
}

// NewClientset returns the clientset in dir that sets nothing else.
func NewClientset(dir Folder) Clientset {
	return Clientset{
		Dir: dir, ClientsetName: "clientset", VersionedName: "versioned",
		ApplyConfigName: "applyconfiguration", ListersName: "listers", InformersName: "informers",
	}
}

// Clientsets is empty when no clients are written.
type Clientsets []Clientset

// UnmarshalYAML reads what a Folder does, one entry, or a list of either.
func (c *Clientsets) UnmarshalYAML(n *yaml.Node) (err error) {
	*c, err = decodeEntries(n, NewClientset(defaultClients), func(entry *Clientset) *Folder { return &entry.Dir })
	return err
}

// decodeEntries reads an output that may have several folders. A plain folder stands for an entry with only that.
func decodeEntries[Entry any](n *yaml.Node, defaults Entry, dirOf func(*Entry) *Folder) (entries []Entry, err error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	for _, item := range items {
		entry := defaults
		if item.ShortTag() == "!!map" {
			err = item.Decode(&entry)
		} else {
			err = item.Decode(dirOf(&entry))
		}
		if err != nil {
			return nil, err
		}
		if *dirOf(&entry) != "" {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func (r *reader) validateOutput(cfg *Config) {
	root := Repository(cfg.Dir)
	for _, folder := range valuesIn[Folder](cfg.Output) {
		fromRoot, err := filepath.Rel(root, cfg.Abs(folder))
		if err != nil || !filepath.IsLocal(fromRoot) {
			pos := r.posOfOutput(string(folder))
			r.problems.Errorf(pos, "want a folder in the repository, which starts at %s", root)
		}
	}
	for _, c := range cfg.Output.Clients {
		r.validateClientset(c)
	}
	for _, role := range cfg.Output.RBAC {
		r.validateRoleFile(role)
	}
	if cfg.Output.TestsModule && cfg.Output.Tests != "" && Within(cfg.Dir, cfg.Abs(cfg.Output.Tests)) {
		r.problems.Errorf(r.posOfOutput("testsModule"), "testsModule: the suite needs a folder of its own")
	}
}

func (r *reader) validateClientset(c Clientset) {
	for _, fault := range c.Faults() {
		r.problems.Errorf(r.posOfOutput(string(c.Dir)), "%s", fault)
	}
	if v := c.CodeGenerator; v != "" && (semver.MajorMinor(v) != v || semver.Major(v) != "v0") {
		r.problems.Errorf(r.posOfOutput("codeGenerator"), "codeGenerator: want a release such as v0.35, not %q", v)
	}
	for name, pkg := range c.ApplyConfigExternals {
		if !IsExternal(name, pkg) {
			r.problems.Errorf(r.posOfOutput(name), "applyConfigExternals: want PACKAGE.TYPE: PACKAGE")
		}
	}
	for name, plural := range c.PluralExceptions {
		if !IsPlural(name, plural) {
			r.problems.Errorf(r.posOfOutput(name), "pluralExceptions: want two Go names, as in Endpoints: Endpoints")
		}
	}
}

// Faults says what is wrong with the clientset's folders.
func (c Clientset) Faults() (faults []string) {
	if !token.IsIdentifier(string(c.VersionedName)) {
		faults = append(faults, "a clientset needs a versionedName that can name a Go package")
	}
	if (c.ListersName == "" || c.ClientsetName == "") && c.InformersName != "" {
		faults = append(faults, "informers need listers and a clientset: set informersName to false as well")
	}
	for _, name := range []Folder{c.ClientsetName, c.ApplyConfigName, c.ListersName, c.InformersName} {
		if !filepath.IsLocal(name.Join("file")) {
			faults = append(faults, "want a folder below "+string(c.Dir)+", not "+string(name))
		}
	}
	return faults
}

// IsExternal reports whether a pair can be one of ApplyConfigExternals.
func IsExternal(name, pkg string) bool {
	return token.IsExported(strings.TrimPrefix(path.Ext(name), ".")) && pkg != ""
}

// IsPlural reports whether a pair can be one of PluralExceptions.
func IsPlural(name, plural string) bool {
	return token.IsIdentifier(name) && token.IsIdentifier(plural)
}

// valuesIn returns each T among the outputs, however deep.
func valuesIn[T Folder | Header](out Output) (values []T) {
	var visit func(reflect.Value)
	visit = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[T]():
			values = append(values, T(v.String()))
		case v.Kind() == reflect.Pointer && !v.IsNil():
			visit(v.Elem())
		case v.Kind() == reflect.Slice:
			for _, item := range v.Seq2() {
				visit(item)
			}
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				visit(field)
			}
		}
	}
	visit(reflect.ValueOf(out))
	return values
}

// posOfOutput returns where a key, a folder or a pattern first stands under output.
func (r *reader) posOfOutput(value string) token.Position {
	output := r.value("output")
	if found := findScalar(output, path.Clean(value)); found != nil {
		return r.pos(found)
	}
	return r.pos(output)
}

func findScalar(n *yaml.Node, cleanPath string) *yaml.Node {
	if n == nil || n.Kind == yaml.ScalarNode && path.Clean(n.Value) == cleanPath {
		return n
	}
	for _, child := range n.Content {
		if found := findScalar(child, cleanPath); found != nil {
			return found
		}
	}
	return nil
}
