package clients

import (
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/gengo/v2/namer"
)

var plainFolder = regexp.MustCompile(`^[a-z][a-z0-9_]*(\.[a-z0-9_-]+)*$`)

// nameGroups gives each group a folder and a Go name. They are the stock
// generators' (the folder above the package, and the group's first label)
// wherever those are valid and tell the groups apart.
func (b *bridge) nameGroups() {
	groups := map[string][]*apiPackage{}
	for _, p := range b.packages {
		for _, other := range groups[p.group] {
			if other.version == p.version {
				b.Problems.Errorf(p.pos,
					"%s/%s is also declared in %s; a clientset has one package for each group version",
					p.group, p.version, other.source.PkgPath)
			}
		}
		if !token.IsIdentifier(p.version) {
			b.Problems.Errorf(p.pos, "clients need a version that can name a Go package, not %q", p.version)
		}
		groups[p.group] = append(groups[p.group], p)
	}

	// Names that users chose come first, so that no derived name takes one.
	folders, goNames := map[string]string{}, map[string]string{}
	chosen := map[string]string{}
	for _, p := range b.packages {
		if p.goName == "" {
			continue
		}
		if owner, taken := goNames[strings.ToLower(p.goName)]; taken && owner != p.group {
			b.Problems.Errorf(p.pos, "+groupGoName=%s is also the name of group %s", p.goName, owner)
		}
		goNames[strings.ToLower(p.goName)] = p.group
		chosen[p.group] = p.goName
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		goName := chosen[group]
		if goName == "" {
			goName = claim(goNames, group, token.IsIdentifier, labelNames(group))
		}
		candidates := []string{path.Base(path.Dir(groups[group][0].source.PkgPath))}
		for _, name := range append([]string{goName}, labelNames(group)...) {
			candidates = append(candidates, strings.ToLower(name))
		}
		folder := claim(folders, group, usableFolder, candidates)
		for _, p := range groups[group] {
			p.folder, p.goName = folder, goName
		}
	}
}

func usableFolder(name string) bool {
	pkg, _, _ := strings.Cut(name, ".")
	return plainFolder.MatchString(name) && !token.IsKeyword(pkg) &&
		!slices.Contains([]string{"internal", "internalinterfaces", "main", "testdata", "vendor"}, pkg)
}

// labelNames spells ever more of a group as an identifier: cert-manager.io
// gives CertManager and CertManagerIo.
func labelNames(group string) []string {
	var names []string
	var name strings.Builder
	for label := range strings.SplitSeq(group, ".") {
		for word := range strings.SplitSeq(label, "-") {
			name.WriteString(namer.IC(word))
		}
		names = append(names, name.String())
	}
	return names
}

// claim takes for group the first candidate that is usable and free, whatever its case.
func claim(owners map[string]string, group string, usable func(string) bool, candidates []string) string {
	for i := 0; ; i++ {
		name := "group" + strconv.Itoa(len(owners)+i)
		if i < len(candidates) {
			name = candidates[i]
		}
		if _, taken := owners[strings.ToLower(name)]; !taken && usable(name) {
			owners[strings.ToLower(name)] = group
			return name
		}
	}
}
