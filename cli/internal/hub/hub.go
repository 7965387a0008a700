// Package hub shows a model on the Hugging Face hub as a folder, whose files are downloaded when
// they are first opened. It shares its cache and its environment variables with Python's huggingface_hub.
//
// A model's part of the cache, models--OWNER--NAME, holds:
//
//	blobs/CHECKSUM          a file's contents
//	snapshots/COMMIT/FILE   a link to a blob
//	.no_exist/COMMIT/FILE   an empty file, for one that the commit lacks
//	refs/REVISION           the commit of a branch or a tag
//
// Each appears whole or not at all, so any number of processes may download at once.
package hub

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/tensorfile"
	"github.com/pkg/errors"
)

// Progress is called as a download starts, with a size of -1 if that is unknown. The result is
// given the bytes as they arrive. wantBar is false if the environment turns progress bars off.
type Progress func(file string, size int64, wantBar bool) io.WriteCloser

// Snapshot is the top folder of a model at one commit. It is an [fs.FS] of its files.
type Snapshot struct {
	Commit string
	// Unreachable, if set, is why the hub could not be asked. The files are then those of the cache.
	Unreachable error

	ctx      context.Context
	client   client
	folder   string
	progress Progress
}

var namePattern = regexp.MustCompile(`^(\w([\w.-]*\w)?/)?\w([\w.-]{0,94}\w)?$`)

// IsName reports whether a model could have this name, such as google-t5/t5-small.
func IsName(name string) bool {
	return namePattern.MatchString(name) && !strings.Contains(name, "--") && !strings.Contains(name, "..")
}

// everyModelHas is the file through which a revision is turned into a commit.
const everyModelHas = "config.json"

// Open finds a revision of a model: a branch, a tag or a commit. ctx also governs its downloads.
func Open(ctx context.Context, name, revision string, progress Progress) (*Snapshot, error) {
	if !IsName(name) {
		return nil, errors.Errorf("%q cannot be the name of a model", name)
	}
	if !filepath.IsLocal(revision) {
		return nil, errors.Errorf("%q cannot be a revision", revision)
	}
	settings, err := readSettings()
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(settings.cache, "models--"+strings.ReplaceAll(name, "/", "--"))
	s := &Snapshot{ctx: ctx, client: client{settings, name}, folder: folder, progress: progress}
	if settings.offline {
		return s.fromCache(revision, errors.New("the environment asks to stay offline"))
	}
	d, err := s.client.describe(ctx, revision, everyModelHas)
	var refused refusal
	switch {
	case ctx.Err() != nil:
		return nil, errors.WithStack(ctx.Err())
	case errors.As(err, &refused) && refused.status < http.StatusInternalServerError && refused.status != http.StatusTooManyRequests:
		return nil, explain(refused, revision)
	case err != nil:
		return s.fromCache(revision, err)
	}
	if s.Commit = d.commit; revision != s.Commit {
		s.remember(filepath.Join("refs", revision), s.Commit)
	}
	return s, nil
}

func explain(r refusal, revision string) error {
	switch r.code {
	case "RevisionNotFound":
		return errors.Errorf("the model has no revision %q", revision)
	case "EntryNotFound":
		return errors.Errorf("the model has no %s, so it is not one for Transformers", everyModelHas)
	case "GatedRepo":
		return errors.New("the model is gated: accept its terms on the hub, and set HF_TOKEN")
	}
	return errors.Wrap(r, "there is no such folder or public model (a private one needs HF_TOKEN)")
}

// fromCache settles for what an earlier download left.
func (s *Snapshot) fromCache(revision string, reason error) (*Snapshot, error) {
	s.Commit, s.Unreachable = revision, reason
	if commit, err := os.ReadFile(filepath.Join(s.folder, "refs", revision)); err == nil {
		s.Commit = strings.TrimSpace(string(commit))
	}
	if !commitPattern.MatchString(s.Commit) || !exists(s.path(everyModelHas)) {
		return nil, errors.Wrapf(reason, "there is no such folder, the cache lacks its revision %q, and the hub cannot be asked", revision)
	}
	return s, nil
}

// remember writes a small file that only saves asking the hub again, so a read-only cache may lack it.
func (s *Snapshot) remember(path, content string) {
	_ = create(filepath.Join(s.folder, path), func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
}

func (s *Snapshot) path(file string) string {
	return filepath.Join(s.folder, "snapshots", s.Commit, file)
}

// Open returns an [*os.File] in the cache, which it downloads if need be.
func (s *Snapshot) Open(file string) (fs.File, error) {
	if !filepath.IsLocal(file) || filepath.Base(file) != file {
		return nil, &fs.PathError{Op: "open", Path: file, Err: fs.ErrInvalid}
	}
	if !exists(s.path(file)) {
		if err := s.fetch(file); err != nil {
			return nil, &fs.PathError{Op: "downloading", Path: file, Err: err}
		}
	}
	return os.Open(s.path(file))
}

func (s *Snapshot) fetch(file string) error {
	absent := filepath.Join(".no_exist", s.Commit, file)
	if s.Unreachable != nil || exists(filepath.Join(s.folder, absent)) {
		return fs.ErrNotExist
	}
	d, err := s.client.describe(s.ctx, s.Commit, file)
	if refused := (refusal{}); errors.As(err, &refused) && refused.status == http.StatusNotFound {
		if refused.code == "EntryNotFound" { // a mirror's plain 404 may be only for now
			s.remember(absent, "")
		}
		return fs.ErrNotExist
	}
	if err != nil {
		return err
	}
	download := func(w io.Writer) error { return s.client.download(s.ctx, file, d, w, s.progress) }
	if s.client.noLinks {
		return create(s.path(file), download)
	}
	blob := filepath.Join(s.folder, "blobs", d.checksum)
	if !exists(blob) {
		if err := create(blob, download); err != nil {
			return err
		}
	}
	return link(blob, s.path(file))
}

// link makes a snapshot's file from a blob. Windows lets few users make symbolic links.
func link(blob, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return errors.WithStack(err)
	}
	if !exists(path) {
		_ = os.Remove(path) // a link to a blob that was deleted
	}
	if os.Symlink(filepath.Join("..", "..", "blobs", filepath.Base(blob)), path) == nil || exists(path) {
		return nil
	}
	return errors.Wrap(os.Link(blob, path), "set HF_HUB_DISABLE_SYMLINKS=1 for a cache without links")
}

// create writes a file, and its folders. After a failure there is no file.
func create(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return errors.WithStack(err)
	}
	return tensorfile.Replace(path, write)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
