// Package sandbox is a model of CloudFormation, and of the few other AWS calls that a split makes,
// served over HTTP. It keeps physical resources apart from stacks, really deletes and replaces
// what CloudFormation would, and refuses what it refuses. F-numbers cite the facts it is held to.
package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"splitter/internal/sandbox/s3"
)

// Where a caller is when its request does not say.
const (
	DefaultAccount = "123456789012"
	DefaultRegion  = "us-east-1"
)

// Sandbox holds any number of accounts and regions. It is an http.Handler, safe for concurrent use.
type Sandbox struct {
	options   Options
	storage   *s3.Server
	templates templateCache
	actions   map[string]action

	mu        sync.Mutex
	regions   map[[2]string]*Region
	intercept func(Call) Fault
	failures  []plannedFailure
	chance    *rand.Rand
	// untilFailure counts operations down to the one that FailOperation named.
	untilFailure  int
	failureReason string
}

// New returns a sandbox with no stacks.
func New(options Options) *Sandbox {
	if options.Now == nil {
		options.Now = time.Now
	}
	limits := &options.Limits
	limits.Stacks = cmp.Or(limits.Stacks, 2000)
	limits.ConcurrentResources = cmp.Or(limits.ConcurrentResources, 2500)
	limits.SSMParameters = cmp.Or(limits.SSMParameters, 10000)
	limits.Resources = cmp.Or(limits.Resources, maxResources)
	return &Sandbox{
		options: options,
		storage: s3.New(DefaultAccount),
		actions: actions(),
		regions: map[[2]string]*Region{},
		chance:  rand.New(rand.NewPCG(options.Throttle.Seed, 0)), //nolint:gosec // seeded on purpose
	}
}

// Region returns one account's model in one region, which exists from its first use.
func (s *Sandbox) Region(account, region string) *Region {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := [2]string{account, region}
	if s.regions[key] == nil {
		s.regions[key] = newRegion(s, account, region)
	}
	return s.regions[key]
}

// Default returns the default account's model in the default region.
func (s *Sandbox) Default() *Region { return s.Region(DefaultAccount, DefaultRegion) }

// S3 returns the object store, which all accounts share as they share bucket names.
func (s *Sandbox) S3() *s3.Server { return s.storage }

// Listen serves the sandbox on a loopback address such as 127.0.0.1:0, until stop is called.
func (s *Sandbox) Listen(addr string) (url string, stop func(), err error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return "", nil, fmt.Errorf("listen on %q: %w", addr, err)
	}
	if host != "localhost" && !net.ParseIP(host).IsLoopback() {
		return "", nil, fmt.Errorf("listen on %q: the sandbox checks no credentials, "+
			"so it serves only a loopback address such as 127.0.0.1", addr)
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", addr)
	if err != nil {
		return "", nil, fmt.Errorf("listen on %q: %w", addr, err)
	}
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // it returns when stop closes the server
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}
