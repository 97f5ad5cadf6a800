package config

import (
	"bytes"
	"cmp"
	"errors"
	"go/token"
	"io"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/manifest"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Load reads the file at an absolute path. A fault in it comes back as a report.List.
func Load(file string) (*Config, error) {
	r := reader{file: file}
	data, err := manifest.ReadTextFile(file, manifest.MiB)
	if errors.Is(err, manifest.ErrTooLarge) {
		r.problems.Errorf(r.pos(nil), "the file is larger than the limit of 1 MiB")
		return nil, r.problems
	}
	if err != nil {
		return nil, err
	}
	return r.read(data)
}

// PosOfOutput returns where a folder or a pattern stands under output, for a fault that shows only later.
func (c *Config) PosOfOutput(value string) token.Position {
	r := reader{file: c.Path()}
	data, _ := manifest.ReadTextFile(r.file, manifest.MiB) // init has no file yet.
	r.parse(data)
	return r.posOfOutput(value)
}

// reader reads one file, and collects its faults.
type reader struct {
	file     string
	doc      *yaml.Node
	problems report.List
}

func (r *reader) read(data []byte) (*Config, error) {
	cfg := Default(filepath.Dir(r.file))
	r.parse(data)
	if r.doc != nil {
		r.checkKeys(r.doc, reflect.TypeFor[Config]())
		r.report(r.doc.Decode(cfg))
	}
	if len(r.problems) == 0 {
		r.validate(cfg)
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return cfg, nil
}

func (r *reader) pos(n *yaml.Node) token.Position {
	if n == nil {
		return token.Position{Filename: r.file, Line: 1, Column: 1}
	}
	return token.Position{Filename: r.file, Line: n.Line, Column: n.Column}
}

// parse sets doc to the file's one document that is not empty.
func (r *reader) parse(data []byte) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			r.report(err)
			return
		}
		switch content := doc.Content[0]; {
		case content.Tag == "!!null":
		case r.doc != nil:
			r.problems.Errorf(r.pos(content), "a second YAML document; the file holds one")
		default:
			r.doc = content
		}
	}
}

// report moves the line numbers in the YAML library's messages into positions.
func (r *reader) report(err error) {
	if err == nil {
		return
	}
	messages := []string{err.Error()}
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		messages = typeErr.Errors
	}
	for _, message := range messages {
		line, cause := manifest.YAMLLine(message)
		r.problems.Errorf(token.Position{Filename: r.file, Line: line, Column: 1}, "%s", cause)
	}
}

// checkKeys reports each key below n that t has no field for, with the nearest that it has.
func (r *reader) checkKeys(n *yaml.Node, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Slice && n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			r.checkKeys(item, t.Elem())
		}
	}
	if t.Kind() == reflect.Slice && n.Kind == yaml.MappingNode {
		t = t.Elem() // One entry may stand for a list.
	}
	if t.Kind() != reflect.Struct || n.Kind != yaml.MappingNode {
		return
	}
	var names []string
	fields := map[string]reflect.Type{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name != "-" && name != "" {
			names = append(names, name)
			fields[name] = f.Type
		}
	}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if field, ok := fields[key.Value]; ok {
			r.checkKeys(n.Content[i+1], field)
		} else if key.Tag != "!!merge" {
			hint := cmp.Or(text.DidYouMean(key.Value, names), "; the keys here are "+strings.Join(names, ", "))
			r.problems.Errorf(r.pos(key), "unknown key %q%s", key.Value, hint)
		}
	}
}

// value returns the node under a top-level key, or nil.
func (r *reader) value(key string) *yaml.Node {
	for i := 0; r.doc != nil && i < len(r.doc.Content); i += 2 {
		if r.doc.Content[i].Value == key {
			return r.doc.Content[i+1]
		}
	}
	return nil
}

// posOfItem returns where an item of the list under a top-level key stands.
func (r *reader) posOfItem(key string, i int) token.Position {
	if list := r.value(key); list != nil && i < len(list.Content) {
		return r.pos(list.Content[i])
	}
	return r.pos(nil)
}

// IsBuildTag reports whether a word can be a build tag.
func IsBuildTag(word string) bool { return buildTag.MatchString(word) }

var buildTag = regexp.MustCompile(`^[\pL\pN_.]+$`)

// IsYear reports whether a text can be Config.Year.
func IsYear(s string) bool { return strings.Trim(s, "0123456789-, ") == "" }

func (r *reader) validate(cfg *Config) {
	fail := func(key, format string, args ...any) {
		r.problems.Errorf(r.pos(r.value(key)), key+": "+format, args...)
	}
	if cfg.Version != 1 {
		fail("version", "this crdsmith reads format 1, not %d", cfg.Version)
	}
	if len(cfg.Packages) == 0 {
		fail("packages", "name at least one API package, such as ./api/...")
	}
	if _, err := release.Parse(cfg.MinKubernetesVersion); err != nil {
		fail("minKubernetesVersion", "%v", err)
	}
	if cfg.Check != CheckError && cfg.Check != CheckWarn && cfg.Check != CheckOff {
		fail("check", "want error, warn or off, not %q", cfg.Check)
	}
	if !IsYear(cfg.Year) {
		fail("year", "want a year or a range such as 2024-2026, not %q", cfg.Year)
	}
	for _, tag := range cfg.BuildTags {
		if !IsBuildTag(tag) {
			fail("buildTags", "want one tag to an item, such as enterprise, not %q", tag)
		}
	}
	r.validateOutput(cfg)
	r.validatePatches(cfg)
	r.validateConversion(cfg.Conversion)
	for i := range cfg.Waivers {
		w := &cfg.Waivers[i]
		w.Pos = r.posOfItem("waivers", i)
		if w.Source != "" && w.Group+w.Kind+w.Version+w.Path != "" {
			r.problems.Errorf(w.Pos, "a waiver with a source is for a marker, and takes no kind, version or path")
		}
		if w.Rule == "" || w.Kind+w.Source == "" || strings.TrimSpace(w.Reason) == "" {
			r.problems.Errorf(w.Pos, "a waiver needs a rule, a kind and a reason")
		}
	}
}
