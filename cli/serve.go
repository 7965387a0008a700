package cli

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/gorgoseq/gorgoseq/serve"
	"github.com/pkg/errors"
)

type serveCommand struct {
	Model     []string   `required:"" sep:"none" placeholder:"[NAME=]FILE" help:"A model, for text or for speech; the first of each kind is the default. Files with the same name, or with none, are an ensemble."`
	Languages []string   `sep:"none" placeholder:"[NAME=]FROM:TO,…" help:"The pairs that a model translates, such as en:de (default: its own)."`
	Listen    string     `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen (default: ${default}). Port 0 is any free one."`
	Config    configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Prefix prefixFlag `embed:""`

	Search searchFlags `embed:""`
	NBest  *int        `group:"Search" name:"nbest" placeholder:"N" help:"Answer with up to N hypotheses for each input."`

	APIKeyFile  string   `group:"Access" name:"api-key-file" placeholder:"FILE" help:"Require the key in this file (default: the one in GORGOSEQ_API_KEY, if that is set)."`
	NoAPIKey    bool     `group:"Access" name:"no-api-key" help:"Let other machines use the server without a key."`
	AllowHost   []string `group:"Access" placeholder:"NAME" help:"Names, beside localhost, by which clients reach the server, as through a proxy."`
	AllowOrigin []string `group:"Access" placeholder:"URL" help:"Other sites whose pages may use the server, such as https://app.example.com."`

	MaxBody        int           `group:"Limits" placeholder:"BYTES" help:"Largest body of a request for text (default: 1048576)."`
	MaxUpload      int           `group:"Limits" placeholder:"BYTES" help:"Largest body with a recording (default: 67108864). All of them together may take four times that."`
	MaxSound       time.Duration `group:"Limits" placeholder:"TIME" help:"Longest recording, such as 90s or 3h (default: 2h)."`
	MaxInputs      int           `group:"Limits" placeholder:"N" help:"Most inputs in a request (default: 256)."`
	MaxBeam        int           `group:"Limits" placeholder:"N" help:"Widest beam, and largest nbest (default: 64)."`
	MaxQueue       int           `group:"Limits" placeholder:"N" help:"Most inputs that are accepted and not yet answered (default: 1024)."`
	MaxHeld        int           `group:"Limits" placeholder:"BYTES" help:"Most memory for all bodies, and again for translated files (default: 67108864)."`
	MaxConnections int           `group:"Limits" placeholder:"N" help:"Most open connections (default: 4096)."`
	RequestTimeout time.Duration `group:"Limits" default:"2m" help:"Time for translating one request, or for each 30 seconds of a recording."`
	ClientTimeout  time.Duration `group:"Limits" default:"30s" help:"Time for a client to send its headers, to send each MiB of its body, and to read the answer."`

	Workers int `group:"Speed" placeholder:"N" help:"Batches to search side by side (default: one for each core)."`
	Threads int `group:"Speed" placeholder:"N" help:"Cores that one batch may use (default: all)."`
}

const apiKeyVariable = "GORGOSEQ_API_KEY"

func (s *serveCommand) Run(ctx context.Context, c console) error {
	if s.ClientTimeout <= 0 || s.RequestTimeout <= 0 {
		return errors.New("--client-timeout and --request-timeout must be above 0, such as 30s")
	}
	access, err := s.access()
	if err != nil {
		return err
	}
	address, err := s.address(access)
	if err != nil {
		return err
	}
	files, err := s.namedFiles()
	if err != nil {
		return err
	}
	reload := make(chan os.Signal, 1)
	notifyOfHangUp(reload) // before loading, during which the signal would end the process
	defer signal.Stop(reload)

	models, err := s.load(ctx, c, files)
	if err != nil {
		return err
	}
	handler, err := serve.NewNamed(models, serve.Limits{
		MaxBody: s.MaxBody, MaxInputs: s.MaxInputs, MaxBeam: s.MaxBeam, MaxQueue: s.MaxQueue,
		MaxHeld: s.MaxHeld, MaxConnections: s.MaxConnections, MaxUpload: s.MaxUpload, MaxSound: s.MaxSound,
		ClientTimeout: s.ClientTimeout, RequestTimeout: s.RequestTimeout, Workers: s.Workers,
	}, access)
	if err != nil {
		return err
	}

	// While all its processors are busy, Go looks at the network only every 10 ms. The scheduler does not count this one.
	if cores := runtime.NumCPU(); runtime.GOMAXPROCS(0) == cores {
		runtime.GOMAXPROCS(cores + 1)
		defer runtime.GOMAXPROCS(cores)
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	listener, err := listen(c, address)
	if err != nil {
		return err
	}
	server := handler.Server()
	server.ErrorLog = log.New(c.messages, "", 0)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for {
		select {
		case <-reload:
			s.reload(ctx, c, files, handler)
		case err := <-failed:
			return errors.WithStack(err)
		case <-ctx.Done():
			c.notef("stopping once the requests in flight are answered")
			return errors.WithStack(server.Shutdown(context.WithoutCancel(ctx)))
		}
	}
}

func (s *serveCommand) access() (serve.Access, error) {
	key, isGiven := os.LookupEnv(apiKeyVariable)
	place := apiKeyVariable
	if s.APIKeyFile != "" {
		content, err := os.ReadFile(s.APIKeyFile)
		if err != nil {
			return serve.Access{}, errors.Wrap(err, "--api-key-file")
		}
		key, isGiven, place = string(content), true, s.APIKeyFile
	}
	if key = strings.TrimSpace(strings.TrimPrefix(key, "\ufeff")); isGiven && key == "" && !s.NoAPIKey {
		return serve.Access{}, errors.Errorf("%s is empty: put a key in it, or give --no-api-key", place)
	}
	return serve.Access{APIKey: key, NoAPIKey: s.NoAPIKey, Hosts: s.AllowHost, Origins: s.AllowOrigin}, nil
}

func (s *serveCommand) address(access serve.Access) (*net.TCPAddr, error) {
	if _, port, err := net.SplitHostPort(s.Listen); err != nil || port == "" {
		return nil, errors.Errorf("--listen %q: it takes a host and a port, such as 127.0.0.1:8080", s.Listen)
	}
	address, err := net.ResolveTCPAddr("tcp", s.Listen)
	if err != nil {
		return nil, errors.Wrap(err, "--listen")
	}
	if err := access.CheckAddress(address); err != nil {
		return nil, errors.Errorf("%v: give --api-key-file or set %s, or give --no-api-key", err, apiKeyVariable)
	}
	return address, nil
}

// listen opens an address and prints it.
func listen(c console, address *net.TCPAddr) (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if !address.IP.IsLoopback() {
		c.notef("note: other machines can reach this server, which has no encryption")
	}
	if _, err := fmt.Fprintf(c.out, "listening on http://%s\n", listener.Addr()); err != nil {
		_ = listener.Close() // the first error tells more
		return nil, errors.Wrap(err, "writing the address")
	}
	return listener, nil
}

func (s *serveCommand) reload(ctx context.Context, c console, files []namedFiles, handler *serve.Handler) {
	if handler.AwaitReplaced(ctx) != nil {
		return // the server is stopping
	}
	models, err := s.load(ctx, c, files)
	if err == nil {
		err = handler.ReplaceNamed(models)
	}
	if err != nil {
		c.notef("could not reload, so the old model stays: %v", err)
		return
	}
	debug.FreeOSMemory() // an idle server would keep the old weights for minutes
	c.notef("reloaded the model")
}
