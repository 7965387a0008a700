//go:build unix

package cli

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// server is "gorgoseq serve" in a process of its own.
type server struct {
	t        *testing.T
	cmd      *exec.Cmd
	address  string
	messages *bufio.Reader
}

func (s server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func startServer(t *testing.T, flags string) server {
	s := server{t: t, cmd: process(t, "", "serve --listen 127.0.0.1:0 "+flags)}
	out, err := s.cmd.StdoutPipe()
	s.check(err)
	messages, err := s.cmd.StderrPipe()
	s.check(err)
	s.check(s.cmd.Start())
	t.Cleanup(func() { _ = s.cmd.Wait() }) // the test's context has killed it
	line, err := bufio.NewReader(out).ReadString('\n')
	s.check(err)
	s.address, s.messages = strings.TrimSpace(strings.TrimPrefix(line, "listening on http://")), bufio.NewReader(messages)
	return s
}

func (s server) bodyOf(response *http.Response, err error) string {
	s.check(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	s.check(err)
	return string(body)
}

func (s server) post(body string) string {
	return s.bodyOf(http.Post("http://"+s.address, "application/json", strings.NewReader(body)))
}

// signal returns the next message.
func (s server) signal(signal syscall.Signal) string {
	s.check(s.cmd.Process.Signal(signal))
	message, err := s.messages.ReadString('\n')
	s.check(err)
	return message
}

func TestServeAnswersAsTranslateDoes(t *testing.T) {
	inFolder(t, "lexicon.tsv", "cab\tK A B\n")
	const flags = "--model model --beam 3 --nbest 2 --ban D --lexicon lexicon.tsv"
	answer := startServer(t, flags).post(`{"inputs": ["abcd", "cab"]}`)
	for object := range strings.Lines(succeed(t, "translate --json "+flags, "abcd\ncab\n").out) {
		wantParts(t, answer, `",`+strings.TrimSpace(object[1:]))
	}
	wantParts(t, answer, `"translation_text":"K A B"`, `"from_lexicon":true`)
}

func TestServeReloadsItsFilesAndKeepsThemIfTheNewAreBad(t *testing.T) {
	inFolder(t, "allowed", "A A\n")
	s, model := startServer(t, "--model model --allow allowed"), read(t, "model")
	writeFile(t, "allowed", "B B\n")
	writeFile(t, "model", model[:len(model)/2])
	wantParts(t, s.signal(syscall.SIGHUP), "the old model stays", "model")
	wantParts(t, s.post(`{"inputs": "ab"}`), `"translation_text":"A A"`)

	writeFile(t, "whole", model)
	succeed(t, "quantize --model whole --out model --force", "")
	wantParts(t, s.signal(syscall.SIGHUP), "reloaded")
	want := succeed(t, "translate --json --model model --allow allowed", "ab\n").out
	wantParts(t, s.post(`{"inputs": "ab"}`), `"translation_text":"B B"`, strings.TrimSpace(want[1:]))
}

func TestServeFinishesARequestInFlightAndLogsNoText(t *testing.T) {
	inFolder(t)
	s := startServer(t, "--model model")
	wantParts(t, s.post(`{"secret": 1}`), "unknown key")
	connection, err := net.Dial("tcp", s.address)
	s.check(err)
	defer func() { _ = connection.Close() }()
	responses := bufio.NewReader(connection)
	_, err = io.WriteString(connection, "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 16\r\nExpect: 100-continue\r\n\r\n")
	s.check(err)
	s.bodyOf(http.ReadResponse(responses, nil)) // "100 Continue" shows that the handler has the request

	wantParts(t, s.signal(syscall.SIGTERM), "stopping")
	_, err = io.WriteString(connection, `{"inputs": "ab"}`)
	s.check(err)
	wantParts(t, s.bodyOf(http.ReadResponse(responses, nil)), `"translation_text":"B A"`)
	if rest, err := io.ReadAll(s.messages); err != nil || len(rest) > 0 {
		t.Errorf("it also logged %q, %v", rest, err)
	}
	s.check(s.cmd.Wait())
}

func TestServeTakesNamedModelsAndAKey(t *testing.T) {
	inFolder(t, "key", "secret\r\n")
	writeFile(t, "rate=1", read(t, "model"))
	s := startServer(t, "--model a=model --model rate=1 --model a=rate=1 --languages a=en:de --languages a=fr:de --api-key-file key")
	wantParts(t, s.post(`{"inputs": "ab"}`), "API key")
	request, err := http.NewRequest(http.MethodGet, "http://"+s.address+"/models", nil)
	s.check(err)
	request.Header.Set("Authorization", "Bearer secret")
	wantParts(t, s.signal(syscall.SIGHUP), "reloaded")
	wantParts(t, s.bodyOf(http.DefaultClient.Do(request)),
		`[{"name":"a","languages":[{"from":"en","to":"de"},{"from":"fr","to":"de"}],"features":false},{"name":"default","languages":[],"features":false}]`)
}

func TestServeRefusesBadFlags(t *testing.T) {
	inFolder(t, "empty", "\n")
	for flags, want := range map[string]string{
		"--listen :0":                              "give --api-key-file",
		"--api-key-file empty":                     "empty is empty",
		"--allow-origin a.example":                 "such as https://",
		"--model b=model --languages en:de":        "as in default=en:de",
		"--model b=model --lexicon pairs.tsv":      "only one of several",
		"--model b=model --source-prefix a":        "only one of several",
		"--model b=model --to de":                  "only one of several",
		"--listen 8080":                            "such as 127.0.0.1:8080",
		"--listen 127.0.0.1:0 --beam 65":           "this server's limit is 64",
		"--listen 127.0.0.1:0 --client-timeout 0s": "above 0",
		"--listen 127.0.0.1:0 --model pairs.tsv":   "pairs.tsv",
	} {
		o := attempt(t, "serve --model model "+flags, "")
		if wantParts(t, o.messages, want); o.status != exitFailure || o.out != "" {
			t.Errorf("%s: got %+v", flags, o)
		}
	}
}

func TestServeTakesASpeechModel(t *testing.T) {
	inFolder(t, "whisper", read(t, "../pretrained/testdata/stored/whisper.safetensors"))
	s := startServer(t, "--model ear=whisper --model model --beam 2 --ban D --max-upload 9")
	wantParts(t, s.signal(syscall.SIGHUP), "reloaded")
	wantParts(t, s.post(`{"inputs": "ab"}`), `"translation_text":"B A"`)
	upload := strings.NewReader("0123456789")
	wantParts(t, s.bodyOf(http.Post("http://"+s.address+"/v1/audio/transcriptions", "multipart/form-data", upload)), "more than 9 bytes")
	wantParts(t, startServer(t, "--model whisper --beam 1 --from de").post(`{"inputs": "ab"}`), "hears speech")

	for flags, want := range map[string]string{
		"--model model":     "a name of its own",
		"--languages en:de": "--languages",
		"--raw":             "only --beam and --from",
		"--max-sound=-1s":   "cannot be negative",
	} {
		wantParts(t, attempt(t, "serve --listen 127.0.0.1:0 --model whisper "+flags, "").messages, want)
	}
}
