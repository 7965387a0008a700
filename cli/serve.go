package cli

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/gorgoseq/gorgoseq/serve"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type serveCommand struct {
	Model  []string   `required:"" sep:"none" placeholder:"FILE" help:"The model. Repeat it for an ensemble."`
	Listen string     `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen (default: ${default}). Port 0 is any free one."`
	Config configFlag `placeholder:"FILE" help:"A TOML file whose keys are these flags."`

	Prefix prefixFlag `embed:""`

	Search searchFlags `embed:""`
	NBest  *int        `group:"Search" name:"nbest" placeholder:"N" help:"Answer with up to N hypotheses for each input."`

	MaxBody       int           `group:"Limits" placeholder:"BYTES" help:"Largest body of a request (default: 1048576)."`
	MaxInputs     int           `group:"Limits" placeholder:"N" help:"Most inputs in a request (default: 256)."`
	MaxBeam       int           `group:"Limits" placeholder:"N" help:"Widest beam, and largest nbest (default: 64)."`
	MaxQueue      int           `group:"Limits" placeholder:"N" help:"Most inputs that may wait (default: 1024)."`
	ClientTimeout time.Duration `group:"Limits" default:"30s" help:"Time for a client to send its headers, to send its body, and to read the answer."`

	Workers int `group:"Speed" placeholder:"N" help:"Groups of inputs to translate side by side (default: one for each core)."`
	Threads int `group:"Speed" placeholder:"N" help:"Cores that one group may use (default: all)."`
}

const (
	maxHeaderBytes = 64 << 10
	// idleTimeout outlasts the minute for which proxies commonly keep a connection, so that they close it first.
	idleTimeout = 2 * time.Minute
)

func (s *serveCommand) Run(ctx context.Context, c console) error {
	if _, port, err := net.SplitHostPort(s.Listen); err != nil || port == "" {
		return errors.Errorf("--listen %q: it takes a host and a port, such as 127.0.0.1:8080", s.Listen)
	}
	if s.ClientTimeout <= 0 {
		return errors.New("--client-timeout must be above 0, such as 30s")
	}
	reload := make(chan os.Signal, 1)
	notifyOfHangUp(reload) // before loading, during which the signal would end the process
	defer signal.Stop(reload)

	models, options, err := s.load(ctx, c)
	if err != nil {
		return err
	}
	handler, err := serve.New(models, options, serve.Limits{
		MaxBody: s.MaxBody, MaxInputs: s.MaxInputs, MaxBeam: s.MaxBeam, MaxQueue: s.MaxQueue,
		ClientTimeout: s.ClientTimeout, Workers: s.Workers,
	})
	if err != nil {
		return err
	}

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	listener, err := s.listen(c)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: s.ClientTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(c.messages, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	for {
		select {
		case <-reload:
			s.reload(ctx, c, handler)
		case err := <-failed:
			return errors.WithStack(err)
		case <-ctx.Done():
			c.notef("stopping once the requests in flight are answered")
			return errors.WithStack(server.Shutdown(context.WithoutCancel(ctx)))
		}
	}
}

// load reads every file that the flags name, apart from --config.
func (s *serveCommand) load(ctx context.Context, c console) (translate.Ensemble, translate.Options, error) {
	options, err := s.Search.options(s.NBest)
	if err != nil {
		return nil, options, err
	}
	options.Alignments = true // as in translate --json
	models, err := loadEnsemble(s.Model, s.Threads, s.Prefix)
	if err == nil {
		options.Lexicon, err = s.Search.Lexicon.read(ctx, c, models)
	}
	return models, options, err
}

// listen opens the address and prints it.
func (s *serveCommand) listen(c console) (net.Listener, error) {
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	if address, ok := listener.Addr().(*net.TCPAddr); ok && !address.IP.IsLoopback() {
		c.notef("note: other machines can reach this server, which has no authentication or encryption")
	}
	if _, err := fmt.Fprintf(c.out, "listening on http://%s\n", listener.Addr()); err != nil {
		_ = listener.Close() // the first error tells more
		return nil, errors.Wrap(err, "writing the address")
	}
	return listener, nil
}

func (s *serveCommand) reload(ctx context.Context, c console, handler *serve.Handler) {
	models, options, err := s.load(ctx, c)
	if err == nil {
		err = handler.Replace(models, options)
	}
	if err != nil {
		c.notef("could not reload, so the old model stays: %v", err)
		return
	}
	debug.FreeOSMemory() // an idle server would keep the old weights for minutes
	c.notef("reloaded the model")
}
