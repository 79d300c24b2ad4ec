// Package awsclient is splitter's only door to AWS. It turns the SDK's calls into the plain
// values of package stack, and owns paging, retries, polling and uploads.
package awsclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"splitter/internal/stack"
)

const (
	defaultPoll     = 100 * time.Millisecond
	idleConnections = 64
)

// Options say which account and region a client talks to, and how eagerly.
type Options struct {
	Profile string
	Region  string
	// RoleARN is a role to assume with the credentials that were found.
	RoleARN string
	// Bucket takes large templates. Empty means a private bucket of our own.
	Bucket string
	// Prefix starts the key of every uploaded template. Empty means "templates/".
	Prefix string
	// Pace is shared by the clients of one account and region. Nil makes one.
	Pace *Pace
	// Poll is the first poll interval and the scale of retry backoff. Zero means 100 ms.
	Poll time.Duration
	// AccessKey replaces the dummy access key of NewAt. New ignores it.
	AccessKey string

	externalID string
}

// Client talks to one account in one region. It is safe for concurrent use.
type Client struct {
	options Options
	config  aws.Config
	home    *Client
	// uploader, if set, stores large templates in place of this client.
	uploader *Client
	expires  time.Time
	// reached is set by the first reply. Until then, a dead endpoint is more likely a typo than an outage.
	reached atomic.Bool

	// policies is cfn, but keeps the caller's own credentials where cfn has those of a deploy role.
	policies *cloudformation.Client
	cfn      *cloudformation.Client
	control  *cloudcontrol.Client
	rds      *rds.Client
	s3       *s3.Client
	secrets  *secretsmanager.Client
	ssm      *ssm.Client
	sts      *sts.Client

	caller  memo[stack.Caller]
	buckets buckets
	history history
}

// New builds a client from the SDK's configuration chain, and fails unless that gives a region and credentials.
func New(ctx context.Context, o Options) (*Client, error) {
	signedIn, err := signIn(ctx, o)
	if err != nil {
		return nil, err
	}
	return signedIn.derive(ctx, o)
}

// signIn gives a client with the profile's own credentials.
func signIn(ctx context.Context, o Options) (*Client, error) {
	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithSharedConfigProfile(o.Profile),
		config.WithRegion(o.Region),
		config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost = idleConnections
		})),
	)
	if missing, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok {
		return nil, fmt.Errorf("%w: the profile %q does not exist; `aws configure list-profiles` shows those that do",
			stack.ErrCredentials, missing.Profile)
	}
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no AWS region is set: pass --region, set AWS_REGION, or give the profile a region")
	}
	var expires time.Time
	found, err := markedProvider{cfg.Credentials}.Retrieve(ctx)
	if err != nil {
		return nil, explain("sign in to AWS", err)
	}
	if found.Source == config.CredentialsSourceName {
		// Keys in the environment are the only ones that cannot renew themselves and say when they end.
		expires, _ = time.Parse(time.RFC3339, os.Getenv("AWS_CREDENTIAL_EXPIRATION"))
	}
	cfg.Credentials = markedProvider{cfg.Credentials}
	c := fromConfig(cfg, Options{Poll: o.Poll})
	c.expires = expires
	return c, nil
}

// derive gives a client that has c's credentials and connections, or assumes o's role with them.
func (c *Client) derive(ctx context.Context, o Options) (*Client, error) {
	cfg := c.config
	if o.RoleARN != "" {
		// The SDK renews credentials by itself, outside our retries, so this STS client keeps the SDK's own.
		cfg.Retryer = nil
		cfg.Credentials = markedProvider{aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), o.RoleARN,
			func(role *stscreds.AssumeRoleOptions) {
				role.RoleSessionName, role.Duration, role.ExternalID = "splitter", time.Hour, optional(o.externalID)
			}))}
		if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
			return nil, explain("assume the role "+o.RoleARN, err)
		}
	}
	derived := fromConfig(cfg, o)
	derived.expires = c.expires
	if o.RoleARN != "" {
		derived.home = c
	}
	return derived, nil
}

// Home is the client that assumed this one's role, or else this one. Shared state is reached through
// it, so that the accounts of a fleet need no access to the state's bucket.
func (c *Client) Home() *Client { return cmp.Or(c.home, c) }

// NewAt builds a client for one endpoint, with dummy credentials. It never reads the environment.
// A nil transport means direct connections.
func NewAt(endpoint, region string, transport http.RoundTripper, o Options) *Client {
	if transport == nil {
		transport = &http.Transport{MaxIdleConnsPerHost: idleConnections, IdleConnTimeout: time.Minute}
	}
	return fromConfig(aws.Config{
		Region:       region,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(cmp.Or(o.AccessKey, "splitter"), "splitter", ""),
		HTTPClient: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, o)
}

func fromConfig(cfg aws.Config, o Options) *Client {
	o.Region = cfg.Region
	o.Prefix = cmp.Or(o.Prefix, "templates/")
	if o.Poll <= 0 {
		o.Poll = defaultPoll
	}
	if o.Pace == nil {
		o.Pace = NewPace()
	}
	// Retries are ours: they go through the shared pace, and some must look before they repeat.
	cfg.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	cfg.RetryMaxAttempts = 0
	cfn := cloudformation.NewFromConfig(cfg)
	return &Client{
		options:  o,
		config:   cfg,
		cfn:      cfn,
		policies: cfn,
		control:  cloudcontrol.NewFromConfig(cfg),
		rds:      rds.NewFromConfig(cfg),
		secrets:  secretsmanager.NewFromConfig(cfg),
		ssm:      ssm.NewFromConfig(cfg),
		sts:      sts.NewFromConfig(cfg),
		s3: s3.NewFromConfig(cfg, func(s *s3.Options) {
			s.UsePathStyle = s.BaseEndpoint != nil
			// Not every S3-compatible endpoint reads the chunked uploads that trailing checksums need.
			s.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			s.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}),
	}
}

// Region is the region that the client talks to.
func (c *Client) Region() string { return c.options.Region }

// markedProvider marks its failures, so that they are not taken for a lost connection and retried.
type markedProvider struct{ aws.CredentialsProvider }

func (p markedProvider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := p.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return found, credentialsError{cmp.Or(ctx.Err(), err)}
	}
	return found, nil
}
