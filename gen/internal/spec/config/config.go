// Package config reads crdsmith.yaml.
package config

import (
	"go/token"
	"path/filepath"

	"github.com/crdsmith/crdsmith/internal/apiserver/release"
)

// FileName is the name of the configuration file.
const FileName = "crdsmith.yaml"

// CheckMode says what generate does about the checker's errors.
type CheckMode string

// The values of the check key.
const (
	CheckError CheckMode = "error"
	CheckWarn  CheckMode = "warn"
	CheckOff   CheckMode = "off"
)

// Config is the content of crdsmith.yaml, with defaults filled in.
type Config struct {
	// Version is the version of the file's format.
	Version int `yaml:"version"`
	// Packages are go list patterns, relative to Dir.
	Packages []string `yaml:"packages"`
	// BuildTags are in force when the packages are read and compiled, beside those in GOFLAGS.
	BuildTags            []string  `yaml:"buildTags"`
	MinKubernetesVersion string    `yaml:"minKubernetesVersion"`
	Harden               bool      `yaml:"harden"`
	Check                CheckMode `yaml:"check"`
	// Header heads each generated Go file.
	Header Header `yaml:"header"`
	// Year replaces the word YEAR in each header.
	Year    string     `yaml:"year"`
	CRD     CRDOptions `yaml:"crd"`
	Patches []Patch    `yaml:"patches"`
	Output  Output     `yaml:"output"`
	Waivers []Waiver   `yaml:"waivers"`
	// Conversion is nil if the CRDs are to say nothing of a webhook.
	Conversion *Conversion `yaml:"conversion"`

	// Dir is the absolute path of the folder that holds the file.
	Dir string `yaml:"-"`
}

// CRDOptions are the options of controller-gen's crd generator.
type CRDOptions struct {
	AllowDangerousTypes        bool `yaml:"allowDangerousTypes"`
	GenerateEmbeddedObjectMeta bool `yaml:"generateEmbeddedObjectMeta"`
	IgnoreUnexportedFields     bool `yaml:"ignoreUnexportedFields"`
	MaxDescLen                 *int `yaml:"maxDescLen"`
	// MaxDependencyDescLen is ours. It is MaxDescLen for the fields that other modules declare.
	MaxDependencyDescLen *int `yaml:"maxDependencyDescLen"`
	// PreserveUnknownFields is written into each manifest, even if it is false.
	PreserveUnknownFields *bool `yaml:"deprecatedV1beta1CompatibilityPreserveUnknownFields"`
}

// Output says where each emitter writes.
type Output struct {
	CRDs CRDFolders `yaml:"crds"`
	// Kustomization and Embed add a file each to every CRD folder.
	Kustomization bool       `yaml:"kustomization"`
	Embed         bool       `yaml:"embed"`
	DeepCopy      bool       `yaml:"deepcopy"`
	Clients       Clientsets `yaml:"clients"`
	Overlay       Folder     `yaml:"overlay"`
	Conversion    Folder     `yaml:"conversion"`
	Tests         Folder     `yaml:"tests"`
	Docs          Folder     `yaml:"docs"`
	// TestsModule makes the suite a Go module of its own, so that no other has to require crdsmith.
	TestsModule bool `yaml:"testsModule"`
	// Schemas is for editors' JSON Schemas. It is off by default.
	Schemas Folder `yaml:"schemas"`
	// These are off by default too.
	Helm     ChartFolders   `yaml:"helm"`
	RBAC     RoleFiles      `yaml:"rbac"`
	Webhooks WebhookFolders `yaml:"webhooks"`
}

// Waiver silences one finding of the checker.
type Waiver struct {
	Rule    string `yaml:"rule"`
	Group   string `yaml:"group,omitempty"`
	Kind    string `yaml:"kind,omitempty"`
	Version string `yaml:"version,omitempty"`
	Path    string `yaml:"path,omitempty"`
	// Source takes the place of the four above for a misspelt marker, which belongs to no kind.
	// It reads FILE#DECLARATION.
	Source string `yaml:"source,omitempty"`
	// Cause, if set, narrows the waiver to the finding with that cause.
	Cause  string `yaml:"cause,omitempty"`
	Reason string `yaml:"reason"`

	Pos token.Position `yaml:"-"`
}

const (
	defaultCRDs    Folder = "crds"
	defaultClients Folder = "generated"
)

// Default returns the configuration of a file in dir that sets nothing.
func Default(dir string) *Config {
	return &Config{
		Version:              1,
		MinKubernetesVersion: release.Oldest.String(),
		Harden:               true,
		Check:                CheckError,
		Output: Output{
			CRDs: CRDFolders{{Dir: defaultCRDs}}, Kustomization: true, Embed: true, DeepCopy: true,
			Clients: Clientsets{NewClientset(defaultClients)},
			Overlay: "generated/overlay", Tests: "validation-tests", Docs: "docs/api",
			Conversion: "generated/conversion",
		},
		Dir: dir,
	}
}

// MinVersion returns MinKubernetesVersion, which Load has validated.
func (c *Config) MinVersion() release.Release {
	oldest, err := release.Parse(c.MinKubernetesVersion)
	if err != nil {
		panic(err)
	}
	return oldest
}

// Path returns the absolute path of the file.
func (c *Config) Path() string { return filepath.Join(c.Dir, FileName) }

// Pos returns the start of the file, for a problem with the configuration as a whole.
func (c *Config) Pos() token.Position { return token.Position{Filename: c.Path(), Line: 1, Column: 1} }

// Abs returns the absolute path of a folder.
func (c *Config) Abs(folder Folder) string {
	return filepath.Join(c.Dir, filepath.FromSlash(string(folder)))
}
