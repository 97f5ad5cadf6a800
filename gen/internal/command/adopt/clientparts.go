package adopt

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt/calls"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// clientPart is a call of one of the four generators that kube_codegen.sh would run for a clientset.
type clientPart struct {
	calls.Call
	// set has what the call tells, with the call's own output folder as its Dir.
	set config.Clientset
}

func (t *toolchain) readClientPart(c calls.Call, flags settings, operands []string, header config.Header) bool {
	dir, ok := t.outputFolder(c, flags)
	if !ok {
		return false
	}
	inputs := append(operands, splitList(flags.take("input-dirs", "i"))...)
	base := flags.take("input-base")
	for _, input := range splitList(flags.take("input")) {
		if base != "" {
			input = base + "/" + input
		}
		inputs = append(inputs, input)
	}
	set := config.Clientset{Dir: config.Folder(dir), Packages: t.patterns(c, inputs), Header: header}
	if c.Tool == "client-gen" {
		set.VersionedName = config.Folder(cmp.Or(flags.take("clientset-name", "n"), "internalclientset"))
	}
	t.readClientOptions(c, flags, &set)
	// The other calls tell these.
	flags.take("versioned-clientset-package", "listers-package", "apply-configuration-package")
	if flags["fake-clientset"] == "true" {
		flags.take("fake-clientset")
	}
	t.clientParts = append(t.clientParts, clientPart{c, set})
	return true
}

// joinClientParts makes a clientset of each call of client-gen, with the other calls on the same packages.
func (t *toolchain) joinClientParts() {
	var groups [][]clientPart
	for _, part := range t.clientParts {
		if part.Tool == "client-gen" {
			groups = append(groups, []clientPart{part})
		}
	}
	for _, part := range t.clientParts {
		if part.Tool == "client-gen" {
			continue
		}
		kinds := t.matching(t.survey.apiFolders(), part.set.Packages...)
		i := slices.IndexFunc(groups, func(group []clientPart) bool {
			hasOne := slices.ContainsFunc(group, func(other clientPart) bool { return other.Tool == part.Tool })
			return !hasOne && len(t.matching(kinds, group[0].set.Packages...)) > 0
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], part)
	}
	for _, group := range groups {
		t.addClientset(group[0].Call, joined(t.cfg.Dir, group))
	}
}

// joined returns the clientset of some calls, in the nearest folder that holds all their outputs.
func joined(dir string, parts []clientPart) config.Clientset {
	top := filepath.Dir(filepath.Join(dir, string(parts[0].set.Dir)))
	if parts[0].set.Dir == "." {
		top = dir
	}
	for _, part := range parts {
		for !config.Within(filepath.Join(dir, string(part.set.Dir)), top) {
			top = filepath.Dir(top)
		}
	}
	set := config.Clientset{Dir: way(dir, top), Packages: parts[0].set.Packages, TaggedOnly: true}
	names := map[string]*config.Folder{
		"client-gen": &set.ClientsetName, "applyconfiguration-gen": &set.ApplyConfigName,
		"lister-gen": &set.ListersName, "informer-gen": &set.InformersName,
	}
	for _, part := range parts {
		*names[part.Tool] = way(top, filepath.Join(dir, string(part.set.Dir)))
		set.Header = cmp.Or(set.Header, part.set.Header)
		set.PrefersProtobuf = set.PrefersProtobuf || part.set.PrefersProtobuf
		if part.set.ApplyConfigExternals != nil {
			set.ApplyConfigExternals = part.set.ApplyConfigExternals
		}
		if part.set.PluralExceptions != nil {
			set.PluralExceptions = part.set.PluralExceptions
		}
	}
	set.VersionedName = cmp.Or(parts[0].set.VersionedName, config.NewClientset("").VersionedName)
	return set
}

// way returns the path from one absolute folder of the repository to another.
func way(from, to string) config.Folder {
	rel, _ := filepath.Rel(from, to) // Both are on one drive.
	return config.Folder(path.Clean(filepath.ToSlash(rel)))
}
