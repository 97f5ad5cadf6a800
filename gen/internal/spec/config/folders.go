package config

import (
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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
	MaxDescLen *int `yaml:"maxDescLen"`
}

// CRDFolders is empty when no CRDs are written.
type CRDFolders []CRDFolder

// UnmarshalYAML reads what a Folder does, one entry, or a list of either.
func (c *CRDFolders) UnmarshalYAML(n *yaml.Node) (err error) {
	*c, err = decodeEntries(n, CRDFolder{Dir: defaultCRDs}, func(entry *CRDFolder) *Folder { return &entry.Dir })
	return err
}

// Clientset is what one call of kube_codegen.sh's gen_client writes.
type Clientset struct {
	Dir Folder `yaml:"dir"`
	// Packages are patterns that choose among Config.Packages. With none, the clientset has them all.
	Packages []string `yaml:"packages"`
	// TaggedOnly leaves out the kinds that lack +genclient, as client-gen does.
	TaggedOnly bool `yaml:"taggedOnly"`

	// These are folders below Dir, but for VersionedName, which is below ClientsetName. The last three can be off.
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
	for _, folder := range foldersIn(reflect.ValueOf(cfg.Output)) {
		fromRoot, err := filepath.Rel(root, cfg.Abs(folder))
		if err != nil || !filepath.IsLocal(fromRoot) {
			pos := r.posOfOutput(string(folder))
			r.problems.Errorf(pos, "want a folder in the repository, which starts at %s", root)
		}
	}
	for _, c := range cfg.Output.Clients {
		r.validateClientset(c)
	}
	if cfg.Output.TestsModule && cfg.Output.Tests != "" && Within(cfg.Dir, cfg.Abs(cfg.Output.Tests)) {
		r.problems.Errorf(r.posOfOutput("testsModule"), "testsModule: the suite needs a folder of its own")
	}
}

func (r *reader) validateClientset(c Clientset) {
	pos := r.posOfOutput(string(c.Dir))
	if c.ClientsetName == "" || !token.IsIdentifier(string(c.VersionedName)) {
		r.problems.Errorf(pos, "a clientset needs a clientsetName, and a versionedName that can name a Go package")
	}
	if c.ListersName == "" && c.InformersName != "" {
		r.problems.Errorf(pos, "informers need listers: set informersName to false as well")
	}
	for _, name := range []Folder{c.ClientsetName, c.ApplyConfigName, c.ListersName, c.InformersName} {
		if !filepath.IsLocal(name.Join("file")) {
			r.problems.Errorf(r.posOfOutput(string(name)), "want a folder below %s", c.Dir)
		}
	}
	for name, pkg := range c.ApplyConfigExternals {
		if !token.IsExported(strings.TrimPrefix(path.Ext(name), ".")) || pkg == "" {
			r.problems.Errorf(r.posOfOutput(name), "applyConfigExternals: want PACKAGE.TYPE: PACKAGE")
		}
	}
	for name, plural := range c.PluralExceptions {
		if !token.IsIdentifier(name) || !token.IsIdentifier(plural) {
			r.problems.Errorf(r.posOfOutput(name), "pluralExceptions: want two Go names, as in Endpoints: Endpoints")
		}
	}
}

// foldersIn returns each Folder in v, however deep.
func foldersIn(v reflect.Value) (folders []Folder) {
	switch {
	case v.Type() == reflect.TypeFor[Folder]():
		return []Folder{Folder(v.String())}
	case v.Kind() == reflect.Pointer && !v.IsNil():
		return foldersIn(v.Elem())
	case v.Kind() == reflect.Slice:
		for _, item := range v.Seq2() {
			folders = append(folders, foldersIn(item)...)
		}
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			folders = append(folders, foldersIn(field)...)
		}
	}
	return folders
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
