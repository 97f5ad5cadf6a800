// Package gitref reads files as a commit of the repository around the working directory has them. It leaves the
// repository, its index and its work tree alone.
package gitref

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const prefix = "git:"

// Ref is a path in a commit. As in git's own REF:PATH, it starts at the repository's root, unless it starts with ./
// or ../.
type Ref struct{ Commit, Path string }

// Parse reads git:REF:PATH. isGit is false for a name without that prefix.
func Parse(name string) (ref Ref, isGit bool, err error) {
	rest, isGit := strings.CutPrefix(name, prefix)
	if !isGit {
		return Ref{}, false, nil
	}
	commit, file, hasPath := strings.Cut(rest, ":")
	if !hasPath || commit == "" || strings.HasPrefix(commit, "-") || strings.ContainsAny(rest, "\r\n") {
		return Ref{}, true, fmt.Errorf("want git:REF:PATH, such as git:origin/main:config/crd, not %q", name)
	}
	return Ref{commit, file}, true, nil
}

func (r Ref) String() string { return prefix + r.Commit + ":" + r.Path }

// fromRoot returns r with a clean path that starts at the repository's root, once it has seen that the commit exists.
func (r Ref) fromRoot(ctx context.Context) (Ref, error) {
	here, err := git(ctx, "rev-parse", "--show-prefix").output()
	if err != nil {
		return r, fmt.Errorf("%s: %w", r, err)
	}
	if _, err := git(ctx, "rev-parse", "--verify", "--quiet", r.Commit+"^{tree}").output(); err != nil {
		return r, fmt.Errorf("%s: the repository has no %s; a shallow clone must fetch it first", r, r.Commit)
	}
	file := filepath.ToSlash(r.Path)
	if first, _, _ := strings.Cut(file, "/"); first == "." || first == ".." {
		file = strings.TrimSuffix(string(here), "\n") + file
	}
	file = path.Clean(file)
	if !filepath.IsLocal(file) {
		return r, fmt.Errorf("%s: the path is outside the repository", r)
	}
	if file == "." {
		file = ""
	}
	return Ref{r.Commit, file}, nil
}

// File is a file in a commit.
type File struct {
	Ref
	Size int64
	id   string
}

// Read returns the file's content.
func (f File) Read(ctx context.Context) ([]byte, error) {
	return git(ctx, "cat-file", "blob", f.id).output()
}

// Files returns the file at r, or else the wanted ones in and below the folder at r. It follows links within the
// commit, and takes what several of them lead to only once.
func (r Ref) Files(ctx context.Context, wanted func(name string) bool) (files []File, isFolder bool, err error) {
	if r, err = r.fromRoot(ctx); err != nil {
		return nil, false, err
	}
	top, kind, err := r.resolve(ctx)
	if err != nil || kind == "blob" {
		return []File{top}, false, err
	}
	w := walk{wanted: wanted, seen: map[string]bool{}}
	err = w.visit(ctx, top, kind)
	return w.files, true, err
}

// resolve follows the links in r. The kind is blob or tree.
func (r Ref) resolve(ctx context.Context) (f File, kind string, err error) {
	cmd := git(ctx, "cat-file", "--batch-check", "--follow-symlinks")
	cmd.Stdin = strings.NewReader(r.Commit + ":" + r.Path + "\n")
	out, err := cmd.output()
	if err != nil {
		return File{}, "", fmt.Errorf("%s: %w", r, err)
	}
	line, _, _ := strings.Cut(string(out), "\n")
	words := strings.Fields(line)
	if len(words) == 3 && (words[1] == "blob" || words[1] == "tree") {
		if size, err := strconv.ParseInt(words[2], 10, 64); err == nil {
			return File{Ref: r, Size: size, id: words[0]}, words[1], nil
		}
	}
	return File{}, "", fmt.Errorf("%s: the commit has no such file or folder, or a link there leads out of it", r)
}

type walk struct {
	wanted func(name string) bool
	files  []File
	// seen has the ids of objects. Two copies of a file have one id, just as a file and a link to it do.
	seen map[string]bool
}

func (w *walk) visit(ctx context.Context, f File, kind string) error {
	if w.seen[f.id] || kind == "blob" && !w.wanted(f.Path) {
		return nil
	}
	w.seen[f.id] = true
	if kind == "blob" {
		w.files = append(w.files, f)
		return nil
	}
	if kind != "tree" {
		return fmt.Errorf("%s is a submodule, whose files the commit does not hold", f.Ref)
	}
	listing, err := git(ctx, "ls-tree", "-z", "--long", "--full-tree", f.id).output()
	if err != nil {
		return fmt.Errorf("%s: %w", f.Ref, err)
	}
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		facts, name, _ := strings.Cut(entry, "\t")
		words := strings.Fields(facts) // mode, kind, id and size
		if len(words) != 4 {
			continue // the listing ends in a separator
		}
		child, kind := File{Ref: Ref{f.Commit, path.Join(f.Path, name)}, id: words[2]}, words[1]
		child.Size, _ = strconv.ParseInt(words[3], 10, 64) // a folder has a dash
		if isLink := words[0] == "120000"; isLink {
			if child, kind, err = child.resolve(ctx); err != nil {
				return err
			}
		}
		if err := w.visit(ctx, child, kind); err != nil {
			return err
		}
	}
	return nil
}

// Export writes the whole commit to a folder below the empty folder scratch. It returns that folder, and r.Path from
// there.
func (r Ref) Export(ctx context.Context, scratch string) (root, within string, err error) {
	if r, err = r.fromRoot(ctx); err != nil {
		return "", "", err
	}
	top, err := git(ctx, "rev-parse", "--show-toplevel").output()
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", r, err)
	}
	root = filepath.Join(scratch, "tree")
	// git archive would leave out what is marked export-ignore.
	for _, args := range [][]string{
		{"read-tree", "--no-sparse-checkout", r.Commit},
		{"checkout-index", "--all", "--prefix=" + filepath.ToSlash(root) + "/"},
	} {
		cmd := git(ctx, args...)
		cmd.Dir = strings.TrimSuffix(string(top), "\n")
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
		if _, err := cmd.output(); err != nil {
			return "", "", fmt.Errorf("%s: %w", r, err)
		}
	}
	return root, r.Path, nil
}

type command struct{ *exec.Cmd }

func git(ctx context.Context, args ...string) command {
	return command{exec.CommandContext(ctx, "git", args...)}
}

// output runs the command. An error has what git says.
func (c command) output() ([]byte, error) {
	var stderr bytes.Buffer
	c.Stderr = &stderr
	out, err := c.Output()
	if err != nil && stderr.Len() > 0 {
		return nil, fmt.Errorf("git: %s", strings.TrimSpace(stderr.String()))
	}
	return out, err
}
