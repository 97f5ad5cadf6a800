package adopt

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/command/adopt/calls"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
)

// switches are code-generator's flags that take no value.
var switches = []string{
	"with-watch", "with-applyconfig", "prefers-protobuf", "fake-clientset", "clientset-only", "single-directory",
	"update-report", "verify-only", "logtostderr", "alsologtostderr",
}

// parseFlags joins the values of a flag that is repeated.
func parseFlags(args []string) (flags settings, operands []string) {
	flags = settings{}
	for ; len(args) > 0; args = args[1:] {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
		switch {
		case !strings.HasPrefix(args[0], "-"):
			operands = append(operands, args[0])
			continue
		case hasValue:
		case slices.Contains(switches, name):
			value = "true"
		case len(args) > 1:
			value, args = args[1], args[1:]
		}
		flags[name] = strings.TrimPrefix(flags[name]+","+value, ",")
	}
	return flags, operands
}

func (t *toolchain) readCodeGenerator(c calls.Call) {
	flags, operands := parseFlags(c.Args)
	headerFile := flags.take("boilerplate", "go-header-file", "h")
	header := func() config.Header { return t.header(c, "the header "+headerFile, headerFile) }
	carried := false
	switch c.Tool {
	case "kube::codegen::gen_client":
		carried = t.readGenClient(c, flags, operands, header())
	case "generate-groups.sh":
		carried = t.readGenerateGroups(c, operands, header())
	case "client-gen", "lister-gen", "informer-gen", "applyconfiguration-gen":
		carried = t.readClientPart(c, flags, operands, header())
	case "deepcopy-gen":
		carried = t.readDeepCopyGen(c, flags, operands, header())
	case "kube::codegen::gen_helpers":
		trees := t.trees(c, append(operands, splitList(flags.take("input-pkg-root"))...))
		t.copyWith(c, trees, header())
		hasHelpers := func(folder string) bool { return t.survey.packages[folder].hasHelpers }
		if slices.ContainsFunc(t.matching(slices.Collect(maps.Keys(t.survey.packages)), trees...), hasHelpers) {
			t.drop(c, "conversions, defaults and validations", keepTheCall+", and run it before crdsmith generate")
		} else {
			t.replaces(c)
		}
	default:
		t.drop(c, "all of it", keepTheCall)
	}
	if !carried {
		return
	}
	t.replaces(c)
	// These change nothing in the output, or follow from what is carried over.
	flags.take("v", "logtostderr", "alsologtostderr", "output-base", "o", "trim-path-prefix", "bounding-dirs",
		"output-pkg", "output-pkg-root", "output-package")
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		if flags[name] != "" {
			t.drop(c, "--"+name+"="+flags[name], noSuchKey)
		}
	}
}

// trees returns a pattern for all below each folder or import path.
func (t *toolchain) trees(c calls.Call, roots []string) []string {
	var given []string
	for _, root := range roots {
		if !filepath.IsAbs(root) && exists(c.Dir, root) {
			root = "./" + root
		}
		given = append(given, strings.TrimSuffix(root, "/")+"/...")
	}
	return t.patterns(c, given)
}

// outputFolder reads the flags that say where a generator writes. Older ones name only an import path.
func (t *toolchain) outputFolder(c calls.Call, flags settings) (string, bool) {
	dir, pkg := flags.take("output-dir"), flags.take("output-pkg", "output-pkg-root", "output-package", "p")
	// A script may have it write elsewhere, and then copy the files to their import path.
	if folder, inProject := t.folderOf(pkg); inProject {
		return folder, true
	}
	return t.locate(c, "the output folder "+cmp.Or(dir, pkg), dir)
}

// pairs reads a list of KEY:VALUE, and returns nil for an empty one.
func (t *toolchain) pairs(
	c calls.Call, list []string, separator string, valid func(key, value string) bool,
) map[string]string {
	pairs := map[string]string{}
	for _, item := range list {
		if key, value, _ := strings.Cut(item, separator); calls.Known(item) && valid(key, value) {
			pairs[key] = value
		} else {
			t.drop(c, item, notKnown)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return pairs
}

// readClientOptions reads the flags that kube_codegen.sh and the single generators share.
func (t *toolchain) readClientOptions(c calls.Call, flags settings, into *config.Clientset) {
	externals := splitList(flags.take("applyconfig-externals", "external-applyconfigurations"))
	if pairs := t.pairs(c, externals, ":", config.IsExternal); pairs != nil {
		into.ApplyConfigExternals = pairs
	}
	if pairs := t.pairs(c, splitList(flags.take("plural-exceptions")), ":", config.IsPlural); pairs != nil {
		into.PluralExceptions = pairs
	}
	into.PrefersProtobuf = into.PrefersProtobuf || flags.take("prefers-protobuf") == "true"
	if flags.take("applyconfig-openapi-schema", "openapi-schema") != "" {
		t.drop(c, "the OpenAPI schema", "crdsmith derives one from the CRDs")
	}
}

func (t *toolchain) readGenClient(c calls.Call, flags settings, operands []string, header config.Header) bool {
	dir, ok := t.outputFolder(c, flags)
	if !ok {
		return false
	}
	roots := append(operands, splitList(flags.take("input-pkg-root"))...)
	if group := flags.take("one-input-api"); group != "" && len(roots) == 1 {
		roots[0] += "/" + group
	}
	set := config.NewClientset(config.Folder(dir))
	set.Packages, set.TaggedOnly, set.Header = t.trees(c, roots), true, header
	for flag, name := range map[string]*config.Folder{
		"clientset-name": &set.ClientsetName, "versioned-name": &set.VersionedName, "listers-name": &set.ListersName,
		"applyconfig-name": &set.ApplyConfigName, "informers-name": &set.InformersName,
	} {
		if calls.Known(flags[flag]) {
			*name = config.Folder(path.Clean(cmp.Or(flags.take(flag), string(*name))))
		}
	}
	if flags.take("with-applyconfig") == "" {
		set.ApplyConfigName = ""
	}
	if flags.take("with-watch") == "" {
		set.ListersName, set.InformersName = "", ""
	}
	t.readClientOptions(c, flags, &set)
	return t.addClientset(c, set)
}

// readGenerateGroups reads GENERATORS OUTPUT-PACKAGE APIS-PACKAGE GROUP:VERSION,VERSION...
func (t *toolchain) readGenerateGroups(c calls.Call, operands []string, header config.Header) bool {
	if len(operands) < 4 {
		t.drop(c, "all of it", notKnown)
		return false
	}
	var inputs []string
	for groupVersions := range strings.FieldsSeq(strings.Join(operands[3:], " ")) {
		group, versions, _ := strings.Cut(groupVersions, ":")
		for _, version := range splitList(versions) {
			inputs = append(inputs, path.Join(operands[2], group, version))
		}
	}
	wants := func(name string) bool { return strings.Contains(operands[0], name) || operands[0] == "all" }
	patterns := t.patterns(c, inputs)
	if wants("deepcopy") {
		t.copyWith(c, patterns, header)
	}
	carried := []string{"all", "deepcopy"}
	if wants("client") {
		carried = append(carried, "client", "lister", "informer", "applyconfiguration")
	}
	rest := slices.DeleteFunc(splitList(operands[0]), func(name string) bool { return slices.Contains(carried, name) })
	if len(rest) > 0 {
		t.drop(c, strings.Join(rest, ", "), "keep the call for that")
	}
	if !wants("client") {
		return len(rest) == 0
	}
	dir, ok := t.outputFolder(c, settings{"output-pkg": operands[1]})
	set := config.NewClientset(config.Folder(dir))
	set.Packages, set.TaggedOnly, set.Header = patterns, true, header
	if !strings.Contains(operands[0], "applyconfiguration") {
		set.ApplyConfigName = ""
	}
	if !wants("lister") {
		set.ListersName = ""
	}
	if !wants("informer") {
		set.InformersName = ""
	}
	added := ok && t.addClientset(c, set)
	return added && len(rest) == 0
}

func (t *toolchain) readDeepCopyGen(c calls.Call, flags settings, operands []string, header config.Header) bool {
	file := flags.take("output-file", "output-file-base", "O")
	if strings.TrimSuffix(file, ".go") != "zz_generated.deepcopy" {
		t.cfg.Output.DeepCopy = false
		t.drop(c, "the name of its file", "crdsmith writes zz_generated.deepcopy.go, so init switches output.deepcopy "+
			"off; remove the old files, and switch it on")
		return false
	}
	t.copyWith(c, t.patterns(c, append(operands, splitList(flags.take("input-dirs", "i"))...)), header)
	return true
}

// addClientset takes in a clientset, unless it has no package of the project's, or is there already.
func (t *toolchain) addClientset(c calls.Call, set config.Clientset) bool {
	set.Packages = t.ofAPI(set.Packages)
	if faults := set.Faults(); len(faults) > 0 || len(set.Packages) == 0 {
		t.drop(c, "the clients in "+string(set.Dir), cmp.Or(append(faults, "init finds no kind in their packages")...))
		return false
	}
	for _, other := range t.clientsets {
		sharesFolder := other.Dir == set.Dir && other.ClientsetName == set.ClientsetName &&
			other.VersionedName == set.VersionedName
		if sharesFolder && !reflect.DeepEqual(other, set) {
			t.drop(c, "the clients in "+string(set.Dir), "an earlier call writes there too")
		}
		if sharesFolder {
			return reflect.DeepEqual(other, set)
		}
	}
	t.clientsets, t.inputs = append(t.clientsets, set), union(t.inputs, set.Packages)
	return true
}
