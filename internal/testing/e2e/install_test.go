//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

const module = "github.com/crdsmith/crdsmith"

// user works in a folder of their own, far from the checkout.
type user struct {
	*gomega.WithT
	t             *testing.T
	dir, checkout string
	env           []string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{WithT: gomega.NewWithT(t), t: t, dir: t.TempDir(), env: []string{"GOWORK=off"}}
	var err error
	u.checkout, err = filepath.Abs("../../..")
	u.Expect(err).To(gomega.Succeed())
	return u
}

// publish serves HEAD from a local repository in place of the public one, and
// returns its hash. It sets no tag, which the module cache would remember.
func (u *user) publish() string {
	origin := u.t.TempDir()
	u.run("git", "init", "--bare", "--initial-branch=main", origin)
	u.run("git", "-C", origin, "fetch", "--no-tags", "--update-shallow", u.checkout, "HEAD:refs/heads/main")
	u.env = append(u.env, "GOPRIVATE="+filepath.Dir(module), "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	return u.run("git", "-C", origin, "rev-parse", "main")[:12]
}

func (u *user) try(name string, args ...string) (string, error) {
	cmd := exec.CommandContext(u.t.Context(), name, args...)
	cmd.Dir = u.dir
	cmd.Env = append(cmd.Environ(), u.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (u *user) run(name string, args ...string) string {
	u.t.Helper()
	out, err := u.try(name, args...)
	if err != nil {
		u.t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, out)
	}
	return out
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(filepath.Join(u.dir, name))
	u.Expect(err).To(gomega.Succeed())
	return string(data)
}

func (u *user) copy(from, to string) {
	data, err := os.ReadFile(filepath.Join(u.checkout, from))
	u.Expect(err).To(gomega.Succeed())
	u.Expect(os.MkdirAll(filepath.Dir(filepath.Join(u.dir, to)), 0o755)).To(gomega.Succeed())
	u.Expect(os.WriteFile(filepath.Join(u.dir, to), data, 0o644)).To(gomega.Succeed())
}

// writeOperator makes a kubebuilder project on older Kubernetes libraries, with
// no deepcopy code and no client-go.
func (u *user) writeOperator() {
	files := []string{"PROJECT", "hack/boilerplate.go.txt", "api/v1/backup_types.go", "api/v1/groupversion_info.go"}
	for _, name := range files {
		u.copy("examples/operator/"+name, name)
	}
	u.run("go", "mod", "init", "example.com/backup-operator")
	u.run("go", "mod", "edit", "-require=k8s.io/apimachinery@v0.35.0")
	u.run("go", "mod", "tidy")
	u.Expect(u.read("go.mod")).NotTo(gomega.ContainSubstring("client-go"))
}

// useBinaries gives both commands their main job, and expects go.mod to stay as it is.
func (u *user) useBinaries(bin, version string) {
	crdsmith, plugin := filepath.Join(bin, "crdsmith"), filepath.Join(bin, "kubectl-overlay")
	u.Expect(u.run(crdsmith, "--version")).To(gomega.ContainSubstring(version))
	u.Expect(u.run(plugin, "--version")).To(gomega.ContainSubstring(version))

	u.copy("examples/catalog.yaml", "catalog.yaml")
	u.Expect(os.CopyFS(filepath.Join(u.dir, "overlays"), os.DirFS(filepath.Join(u.checkout, "examples/overlays")))).
		To(gomega.Succeed())
	u.Expect(u.run(plugin, "preview", "-f", "overlays", "--catalog", "catalog.yaml")).
		To(gomega.ContainSubstring("Ready"))

	u.writeOperator()
	goMod := u.read("go.mod")
	u.run(crdsmith, "init")
	u.Expect(u.run(crdsmith, "generate")).To(gomega.ContainSubstring("go get k8s.io/client-go@v0.35.0 && go mod tidy"))
	u.Expect(u.run(crdsmith, "generate")).To(gomega.ContainSubstring("(cached)"))
	u.Expect(u.read("config/crd/bases/storage.example.com_backups.yaml")).
		To(gomega.ContainSubstring("claim cannot be changed"))
	u.Expect(u.read("go.mod")).To(gomega.Equal(goMod))
	u.run("go", "build", "./api/...")
	u.Expect(filepath.Join(strings.TrimSpace(u.run(crdsmith, "controlplane")), "etcd")).To(gomega.BeARegularFile())
}

func TestE2EAdoptAsATool(t *testing.T) {
	u := newUser(t)
	commit := u.publish()
	u.writeOperator()

	u.run("go", "get", "-tool", module+"/cmd/crdsmith@"+commit)
	u.run("go", "tool", "crdsmith", "init")
	u.Expect(u.run("go", "tool", "crdsmith", "generate")).To(gomega.ContainSubstring("go mod tidy"))
	u.run("go", "mod", "tidy")
	u.Expect(u.run("go", "test", "./...")).To(gomega.MatchRegexp(`ok\s+example.com/backup-operator/validation-tests`))
	u.Expect(u.run("go", "tool", "crdsmith", "generate")).
		To(gomega.And(gomega.ContainSubstring("0 written"), gomega.Not(gomega.ContainSubstring("tidy"))))
	u.run("go", "tool", "crdsmith", "generate", "--verify")
	u.Expect(u.run("go", "tool", "crdsmith", "--version")).To(gomega.ContainSubstring(commit))
	for _, name := range []string{"api/v1/zz_generated.deepcopy.go", "generated/clientset/versioned/clientset.go"} {
		u.Expect(u.read(name)).To(gomega.ContainSubstring("Copyright The Backup Operator Authors."))
	}
	u.Expect(filepath.Glob(filepath.Join(u.dir, "docs/api/*.md"))).NotTo(gomega.BeEmpty())

	// On a machine with no control plane, the suite says how to get one.
	suite, home := filepath.Join(u.dir, "suite.test"), t.TempDir()
	u.run("go", "test", "-c", "-o", suite, "./validation-tests")
	u.dir = filepath.Join(u.dir, "validation-tests")
	u.env = append(u.env, "KUBEBUILDER_ASSETS=", "HOME="+home, "XDG_CACHE_HOME="+home, "XDG_DATA_HOME="+home)
	out, err := u.try(suite)
	u.Expect(err).To(gomega.HaveOccurred())
	u.Expect(out).To(gomega.ContainSubstring("crdsmith controlplane"))
}

func TestE2EInstallFromGit(t *testing.T) {
	u := newUser(t)
	commit, bin := u.publish(), filepath.Join(u.dir, "bin")
	u.env = append(u.env, "GOBIN="+bin)
	u.run("go", "install", module+"/cmd/crdsmith@"+commit, module+"/cmd/kubectl-overlay@"+commit)
	u.useBinaries(bin, commit)

	advice := u.run(filepath.Join(bin, "crdsmith"), "generate")
	for _, command := range regexp.MustCompile("[Rr]un `(go .*)`").FindAllStringSubmatch(advice, -1) {
		u.run("sh", "-c", command[1])
	}
	u.Expect(u.read("go.mod")).To(gomega.And(
		gomega.ContainSubstring("k8s.io/apimachinery v0.35.0"), gomega.Not(gomega.ContainSubstring(module))))
	u.Expect(u.run("go", "-C", "validation-tests", "test", "./...")).
		To(gomega.MatchRegexp(`ok\s+example.com/backup-operator/validation-tests`))
	u.run(filepath.Join(bin, "crdsmith"), "generate", "--verify")
}

func TestLongInstallFromArchive(t *testing.T) {
	const version = "v9.9.9"
	u, bin := newUser(t), t.TempDir()
	u.run("make", "-C", u.checkout, "dist", "VERSION="+version, "DIST="+filepath.Join(u.dir, "dist"),
		"PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	archive := fmt.Sprintf("crdsmith_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	u.Expect(u.read("dist/SHA256SUMS")).
		To(gomega.Equal(fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(u.read("dist/"+archive))), archive)))
	u.run("tar", "-xzf", "dist/"+archive, "-C", bin)
	u.Expect(filepath.Join(bin, "LICENSE")).To(gomega.BeARegularFile())
	u.useBinaries(bin, version)
}

// The adapter's replace line has no effect here, so it gets the root module at
// the version that it requires. If that is too old, run hack/pin-adapter.sh.
func TestE2EBuildAProvider(t *testing.T) {
	u := newUser(t)
	commit := u.publish()
	u.copy("internal/testing/e2e/testdata/provider.go", "main.go")
	u.run("go", "mod", "init", "example.com/provider")
	u.run("go", "get", module+"/karpenter@"+commit)
	u.run("go", "mod", "tidy")
	u.Expect(u.run("go", "run", ".")).To(gomega.ContainSubstring("waits for the controller: true"))
}
