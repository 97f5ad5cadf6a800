package cache

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/crdsmith/crdsmith/gen/internal/spec/gobuild"
)

// goEnv is what `go env` reports: the toolchain's version, the module or workspace, and every
// setting, whether it comes from the environment or from a file.
type goEnv map[string]string

func readGoEnv(ctx context.Context, goCommand gobuild.Context) (goEnv, error) {
	cmd := exec.CommandContext(ctx, "go", "env", "-json")
	cmd.Dir = goCommand.Dir
	cmd.Env = append(cmd.Environ(), goCommand.Env...)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var env goEnv
	if err := json.Unmarshal(out, &env); err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	// These two name temporary folders, which differ in each run.
	delete(env, "GOGCCFLAGS")
	delete(env, "GOTMPDIR")
	return env, env.checkTraceable()
}

// checkTraceable refuses the settings under which the go command reads files that it does not report.
func (env goEnv) checkTraceable() error {
	for _, flag := range []string{"-overlay", "-modfile", "-toolexec"} {
		if strings.Contains(env["GOFLAGS"], flag) {
			return fmt.Errorf("GOFLAGS has %s", flag)
		}
	}
	if driver := os.Getenv("GOPACKAGESDRIVER"); driver != "" && driver != "off" {
		return fmt.Errorf("GOPACKAGESDRIVER is %s", driver)
	}
	return nil
}

// root is the go.work or go.mod file that governs the build.
func (env goEnv) root() string {
	if work := env["GOWORK"]; work != "off" {
		return cmp.Or(work, env["GOMOD"])
	}
	return env["GOMOD"]
}

// localModules maps the folder of each module that can be edited to its path. They are the main
// modules and the folders that replace others. Each has a say in the build, imported or not.
func (env goEnv) localModules() (map[string]string, error) {
	root := env.root()
	mainFolders := []string{filepath.Dir(root)}
	modules := map[string]string{}
	addReplacements := func(dir string, replacements []*modfile.Replace) {
		for _, r := range replacements {
			if r.New.Version == "" {
				modules[absolute(dir, r.New.Path)] = r.Old.Path
			}
		}
	}
	if root == env["GOWORK"] {
		work, err := parseFile(root, modfile.ParseWork)
		if err != nil {
			return nil, err
		}
		addReplacements(filepath.Dir(root), work.Replace)
		mainFolders = nil
		for _, use := range work.Use {
			mainFolders = append(mainFolders, absolute(filepath.Dir(root), use.Path))
		}
	}
	for _, dir := range mainFolders {
		mod, err := parseFile(filepath.Join(dir, "go.mod"), modfile.Parse)
		if err != nil {
			return nil, err
		}
		addReplacements(dir, mod.Replace)
		if mod.Module != nil {
			modules[dir] = mod.Module.Mod.Path
		}
	}
	return modules, nil
}

func parseFile[T any](name string, parse func(string, []byte, modfile.VersionFixer) (*T, error)) (*T, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return parse(name, data, nil)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
