package marker

import (
	"fmt"
	"go/token"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/internal/text"
)

// foreign are +kubebuilder: markers that belong to generators that crdsmith does not run.
var foreign = []string{
	"kubebuilder:rbac", "kubebuilder:webhook", "kubebuilder:webhookconfiguration", "kubebuilder:scaffold",
	"kubebuilder:docs-gen:collapse", "kubebuilder:ac:generate", "kubebuilder:ac:output:package",
}

// unknownMarker is an undefined marker's name, and the defined one that is nearest to it, if any is near.
type unknownMarker struct{ name, meant string }

func (u *unknownMarker) Error() string {
	if u.meant == "" {
		return "unknown marker +" + u.name
	}
	if u.meant == u.name {
		return fmt.Sprintf("+%s needs its arguments, as name=value on this line or the next", u.name)
	}
	return fmt.Sprintf("unknown marker +%s; did you mean +%s?", u.name, u.meant)
}

// uniqueItems is a marker with which no CRD installs, and asSet is the one that does its job.
const uniqueItems, asSet = "+kubebuilder:validation:UniqueItems", "+listType=set"

// correct returns the marker in a comment as it was meant, and what stands before it. It returns no marker that
// could not be read either.
func (u *unknownMarker) correct(comment string) (before, corrected string) {
	// The name of a marker with arguments ends in its first argument, which has to stay.
	words := strings.Split(u.name, ":")
	words = words[:min(len(words), strings.Count(u.meant, ":")+1)]
	typed, _, _ := strings.Cut("+"+strings.Join(words, ":"), " ")
	before, rest, _ := strings.Cut(comment, typed)
	name := "+" + u.meant
	if name == uniqueItems && !strings.Contains(rest, "false") {
		return before, asSet
	}
	// A value may follow a colon or a space in place of its equals sign.
	for _, candidate := range []string{name + rest, name + "=" + strings.TrimLeft(rest, ": ")} {
		def := lookup(candidate)
		if def == nil && slices.Contains(foreign, u.meant) {
			return before, candidate
		}
		if def == nil {
			continue
		}
		if _, err := parse(def, candidate); err == nil {
			return before, candidate
		}
	}
	return before, ""
}

// misspelling explains an undefined marker, or returns nil if it may be another tool's.
func misspelling(markerText string) *unknownMarker {
	name, _, hasValue := strings.Cut(markerText[1:], "=")
	name = strings.TrimSuffix(strings.TrimSpace(name), ":")
	namespace, rest, qualified := strings.Cut(name, ":")
	if _, near := text.Nearest(namespace, []string{"kubebuilder", "crdsmith"}); !near || !qualified {
		return nil
	}
	if slices.ContainsFunc(foreign, func(f string) bool { return name == f || strings.HasPrefix(name, f+":") }) {
		return nil
	}
	if _, isOurs := definitions[rest]; isOurs {
		return &unknownMarker{name, Prefix + rest}
	}
	// meant maps a name as it is typed, which may end in the first argument (a:b:rule=...), to its marker.
	meant := map[string]string{}
	for _, f := range foreign {
		meant[f] = f
	}
	for _, def := range all().AllDefinitions() {
		meant[def.Name] = def.Name
		for arg := range def.Fields {
			if arg != "" && hasValue {
				meant[def.Name+":"+arg] = def.Name
			}
		}
	}
	if near, ok := text.Nearest(name, slices.Collect(maps.Keys(meant))); ok {
		return &unknownMarker{name, meant[near]}
	}
	// A long value without its equals sign is near to no name.
	for end := len(name) - 1; end > 0; end-- {
		if defined := meant[name[:end]]; defined != "" && strings.ContainsRune(": ", rune(name[end])) {
			return &unknownMarker{name, defined}
		}
	}
	return &unknownMarker{name: name}
}

var firstWord = regexp.MustCompile(`^\+(\pL+)([:=]|$)`)

// reportNearMiss warns of an undefined marker without a prefix, if it can hardly be meant for another tool.
func (x *Index) reportNearMiss(markerText string, pos token.Position) {
	parts := firstWord.FindStringSubmatch(markerText)
	if parts == nil {
		return
	}
	word := parts[1]
	meant, isNear := text.Nearest(word, []string{"unionDiscriminator", "unionMember"})
	// Many words are near a short one.
	for _, name := range []string{"default", "enum", "union"} {
		if strings.EqualFold(word, name) {
			meant, isNear = name, true
		}
	}
	if meant == "default" {
		meant += "=VALUE"
	}
	if isNear {
		x.Problems.Warnf(pos, "unknown marker %s; did you mean +%s?", markerText, meant)
	}
}
