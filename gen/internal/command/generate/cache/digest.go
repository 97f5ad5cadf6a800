package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// variables choose the toolchain, the modules and the files of a package.
var variables = []string{
	"CGO_ENABLED", "GOARCH", "GOENV", "GOEXPERIMENT", "GOFLAGS", "GOOS", "GOPACKAGESDRIVER", "GOROOT", "GOTOOLCHAIN", "GOWORK",
}

// files lists, in order, every file that the digest covers as of now. The
// folders of outputs count too: a hand-written neighbour, such as a lister's
// expansion, changes what is generated.
func (c *Cache) files(in Inputs, outputs []string) []string {
	files, folders := slices.Concat(in.Files, goFiles(c.dir)), slices.Clone(in.Folders)
	for _, name := range outputs {
		files, folders = append(files, c.abs(name)), append(folders, filepath.Dir(c.abs(name)))
	}
	for _, tree := range in.Trees {
		// The go command cannot see into an unreadable folder either.
		_ = fs.WalkDir(os.DirFS(tree), ".", func(name string, d fs.DirEntry, err error) error {
			if err != nil || !d.IsDir() {
				return nil //nolint:nilerr // See above.
			}
			if name != "." && (d.Name() == "testdata" || strings.IndexAny(d.Name(), "._") == 0) {
				return fs.SkipDir
			}
			folders = append(folders, filepath.Join(tree, name))
			return nil
		})
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		entries, _ := os.ReadDir(folder)
		for _, e := range entries {
			// An editor's lock file starts with a dot, and the go command skips it.
			if name := e.Name(); !e.IsDir() && name[0] != '.' && (filepath.Ext(name) == ".go" || name == "go.mod") {
				files = append(files, filepath.Join(folder, name))
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

func (c *Cache) digest(files []string) (string, error) {
	// The tool is a hundred times the size of the rest. A checksum tells its
	// builds apart, and is fast on every processor.
	tool := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	var toolSize int64
	var group errgroup.Group
	group.Go(func() (err error) {
		toolSize, err = feed(tool, c.tool, make([]byte, 256<<10))
		return err
	})

	sum, buffer := sha256.New(), make([]byte, 64<<10)
	group.Go(func() error {
		for _, name := range files {
			size, err := feed(sum, name, buffer)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
				size = -1
			} else if err != nil {
				return err
			}
			_, _ = fmt.Fprintf(sum, "\n%q %d\n", name, size)
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return "", err
	}
	goCommand, _ := exec.LookPath("go")
	goCommand, _ = filepath.EvalSymlinks(goCommand)
	_, _ = fmt.Fprintf(sum, "%d %d %q\n", toolSize, tool.Sum32(), goCommand)
	for _, name := range variables {
		_, _ = fmt.Fprintf(sum, "%q\n", os.Getenv(name))
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func feed(h hash.Hash, name string, buffer []byte) (int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	// As a plain Reader, because File.WriteTo would allocate a buffer of its own.
	return io.CopyBuffer(h, struct{ io.Reader }{f}, buffer)
}
