package hub

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/pkg/errors"
)

// client speaks to the hub, which serves a file at ENDPOINT/NAME/resolve/REVISION/FILE. It
// describes the file in its own answer, and sends the caller on to other hosts for a large one.
type client struct {
	settings
	name string
}

var (
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	checksumPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

// description is what the hub says of a file. The checksum is Git's SHA-1 of the blob, or the
// SHA-256 of a large file.
type description struct{ commit, checksum string }

// refusal is an answer other than the file.
type refusal struct {
	status  int
	code    string // the hub's own, such as "GatedRepo"
	message string
}

func (r refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("the hub answers %d %s: %.200s", r.status, http.StatusText(r.status), r.message), ": ")
}

func refusalOf(response *http.Response) refusal {
	return refusal{response.StatusCode, response.Header.Get("X-Error-Code"), response.Header.Get("X-Error-Message")}
}

// RoundTrip adds the token to a request for the hub itself. A header on the first request would
// not do: package http passes that on to the hub's subdomains and to its other ports.
func (c client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "gorgoseq")
	request.Header.Set("Accept-Encoding", "identity") // compression would change the ETag
	if isHub := request.URL.Scheme == c.endpoint.Scheme && request.URL.Host == c.endpoint.Host; isHub && c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return http.DefaultTransport.RoundTrip(request)
}

// send asks for a file. A HEAD request stops at the answer that describes it.
func (c client) send(ctx context.Context, method, revision, file string) (*http.Response, error) {
	address := strings.TrimRight(c.endpoint.String(), "/") + "/" + c.name + "/resolve/" + url.PathEscape(revision) + "/" + url.PathEscape(file)
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	redirect := func(next *http.Request, earlier []*http.Request) error {
		switch {
		case method == http.MethodHead && next.Response.Header.Get("X-Linked-Etag") != "":
			return http.ErrUseLastResponse
		case len(earlier) >= 10:
			return errors.New("too many redirects")
		}
		return nil
	}
	response, err := (&http.Client{Transport: c, CheckRedirect: redirect}).Do(request)
	if failure := (*url.Error)(nil); errors.As(err, &failure) { // its address may be a signed one
		return nil, errors.WithStack(failure.Err)
	}
	return response, errors.WithStack(err)
}

func silence(wait time.Duration) error {
	return errors.Errorf("the server sent nothing for %v", wait)
}

func (c client) describe(ctx context.Context, revision, file string) (description, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.answerTimeout, silence(c.answerTimeout))
	defer cancel()
	response, err := c.send(ctx, http.MethodHead, revision, file)
	if err != nil {
		return description{}, err
	}
	_ = response.Body.Close() // it is empty
	if response.StatusCode >= http.StatusBadRequest {
		return description{}, refusalOf(response)
	}
	tag := cmp.Or(response.Header.Get("X-Linked-Etag"), response.Header.Get("ETag"))
	d := description{response.Header.Get("X-Repo-Commit"), strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)}
	if !commitPattern.MatchString(d.commit) || !checksumPattern.MatchString(d.checksum) { // both become file names
		return description{}, errors.Errorf("%s does not answer as the hub does, with a commit and a checksum", c.endpoint.Host)
	}
	return d, nil
}

// download copies a file to w, and fails unless it has the checksum.
func (c client) download(ctx context.Context, file string, d description, w io.Writer, progress Progress) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(c.stallTimeout, func() { cancel(silence(c.stallTimeout)) })
	defer stall.Stop()
	response, err := c.send(ctx, http.MethodGet, d.commit, file)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return refusalOf(response)
	}
	bar := progress(file, response.ContentLength, !c.noBars)
	defer func() { _ = bar.Close() }() // a bar that cannot be drawn is no reason to stop
	arrived := writerFunc(func(b []byte) {
		stall.Reset(c.stallTimeout)
		_, _ = bar.Write(b)
	})
	actual, err := checksum(io.TeeReader(response.Body, io.MultiWriter(w, arrived)), len(d.checksum) == 2*sha256.Size)
	if err == nil && actual != d.checksum {
		err = errors.Errorf("it arrived damaged: its checksum is %s, and the hub gives %s", actual, d.checksum)
	}
	return errors.WithStack(cmp.Or(context.Cause(ctx), err))
}

type writerFunc func([]byte)

func (f writerFunc) Write(b []byte) (int, error) {
	f(b)
	return len(b), nil
}

// checksum reads r to its end, and returns the name that the hub gives to those bytes.
func checksum(r io.Reader, isLarge bool) (string, error) {
	if isLarge {
		hash := sha256.New()
		_, err := io.Copy(hash, r)
		return hex.EncodeToString(hash.Sum(nil)), err
	}
	// Git's hash starts with the length, so the bytes have to wait in memory.
	const mostInGit = 256 << 20
	var blob bytes.Buffer
	_, err := blob.ReadFrom(io.LimitReader(r, mostInGit))
	sum := sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", blob.Len()), blob.Bytes()...))
	return hex.EncodeToString(sum[:]), err
}
