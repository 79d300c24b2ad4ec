package awsclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"splitter/internal/stack"
)

const ownBucketPrefix = "splitter-"

// buckets is what a client has learned about S3.
type buckets struct {
	created memo[bool]
	// uploaded is keyed by bucket and key.
	uploaded memo[bool]
	// regions holds the region of each bucket that is not in the client's.
	regions sync.Map
}

// BucketName names the bucket for large templates and the plan's copy, without creating it.
func (c *Client) BucketName(ctx context.Context) (string, error) {
	if c.options.Bucket != "" {
		return c.options.Bucket, nil
	}
	caller, err := c.Caller(ctx)
	if err != nil {
		return "", err
	}
	return ownBucketPrefix + caller.Account + "-" + caller.Region, nil
}

// Bucket is BucketName, and creates the bucket if it is our own and missing.
func (c *Client) Bucket(ctx context.Context) (string, error) {
	name, err := c.BucketName(ctx)
	if err != nil || c.options.Bucket != "" {
		return name, err
	}
	if _, err := c.buckets.created.get(ctx, name, func() (bool, error) { return true, c.ensureBucket(ctx, name) }); err != nil {
		if errors.Is(err, stack.ErrDenied) || errors.Is(err, stack.ErrRejected) {
			err = fmt.Errorf("%w; the name may belong to another account, or a permission is missing: pass --bucket with a bucket of yours", err)
		}
		return "", err
	}
	return name, nil
}

func (c *Client) ensureBucket(ctx context.Context, name string) error {
	r := request{action: "prepare bucket " + name}
	err := c.inBucket(ctx, r, name, func(ctx context.Context, at place) error {
		_, err := c.s3.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name, ExpectedBucketOwner: at.owner}, at.route)
		return err
	})
	if !errors.Is(err, stack.ErrNotFound) {
		return err
	}
	in := &s3.CreateBucketInput{Bucket: &name}
	// S3 refuses us-east-1 as a location constraint.
	if c.options.Region != "us-east-1" {
		in.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(c.options.Region)}
	}
	r.service = s3Service
	if _, err := call(ctx, c, r, c.s3.CreateBucket, in); err != nil && !hasCode(err, "BucketAlreadyOwnedByYou") {
		return err
	}
	err = c.inBucket(ctx, r, name, func(ctx context.Context, at place) error {
		_, err := c.s3.PutPublicAccessBlock(ctx, &s3.PutPublicAccessBlockInput{
			Bucket: &name, ExpectedBucketOwner: at.owner,
			PublicAccessBlockConfiguration: &types.PublicAccessBlockConfiguration{
				BlockPublicAcls: new(true), BlockPublicPolicy: new(true), IgnorePublicAcls: new(true), RestrictPublicBuckets: new(true),
			},
		}, at.route)
		return err
	})
	// A new bucket blocks public access anyway, and many organisations deny this call to keep it so.
	if errors.Is(err, stack.ErrDenied) || errors.Is(err, stack.ErrUnsupported) {
		return nil
	}
	return err
}

// RemoveOwnBucketIfEmpty deletes our own bucket unless it holds anything. It never touches Options.Bucket.
func (c *Client) RemoveOwnBucketIfEmpty(ctx context.Context) error {
	name, err := c.BucketName(ctx)
	if err != nil || c.options.Bucket != "" {
		return err
	}
	defer c.buckets.created.forget(name)
	err = c.inBucket(ctx, request{action: "delete bucket " + name}, name, func(ctx context.Context, at place) error {
		_, err := c.s3.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: &name, ExpectedBucketOwner: at.owner}, at.route)
		return err
	})
	if errors.Is(err, stack.ErrNotFound) || hasCode(err, "BucketNotEmpty") {
		return nil
	}
	return err
}

// uploadTemplate stores a template under its digest, once, and gives its URL.
func (c *Client) uploadTemplate(ctx context.Context, template string) (string, error) {
	body := []byte(template)
	key := fmt.Sprintf("%s/%x.template", strings.TrimSuffix(c.options.Prefix, "/"), sha256.Sum256(body))
	for again := true; ; again = false {
		bucket, err := c.Bucket(ctx)
		if err != nil {
			return "", err
		}
		_, err = c.buckets.uploaded.get(ctx, bucket+"/"+key, func() (bool, error) { return true, c.PutObject(ctx, bucket, key, body) })
		if err == nil {
			return c.TemplateURL(ctx, bucket, key)
		}
		if !again || !errors.Is(err, stack.ErrNotFound) {
			return "", err
		}
		// Another run may have removed our bucket while it was empty.
		c.buckets.created.forget(bucket)
	}
}

// TemplateURL is the address by which CloudFormation reads an object, in any partition or at a custom endpoint.
func (c *Client) TemplateURL(ctx context.Context, bucket, key string) (string, error) {
	options := c.s3.Options()
	endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, s3.EndpointParameters{
		Bucket:         &bucket,
		Region:         new(c.bucketRegion(bucket)),
		Endpoint:       options.BaseEndpoint,
		ForcePathStyle: &options.UsePathStyle,
	})
	if err != nil {
		return "", explain("find the address of bucket "+bucket, err)
	}
	endpoint.URI.Path, endpoint.URI.RawPath = strings.TrimSuffix(endpoint.URI.Path, "/")+"/"+key, ""
	return endpoint.URI.String(), nil
}

// place is how to address one bucket.
type place struct {
	// owner is set for our own bucket, whose name anybody could have guessed and taken.
	owner *string
	route func(*s3.Options)
}

// inBucket makes a call to a bucket, and follows the bucket to its region.
func (c *Client) inBucket(ctx context.Context, r request, bucket string, attempt func(context.Context, place) error) error {
	r.service = s3Service
	at := place{route: func(o *s3.Options) { o.Region = c.bucketRegion(bucket) }}
	if strings.HasPrefix(bucket, ownBucketPrefix) {
		caller, err := c.Caller(ctx)
		if err != nil {
			return err
		}
		if strings.HasPrefix(bucket, ownBucketPrefix+caller.Account+"-") {
			at.owner = aws.String(caller.Account)
		}
	}
	return c.retry(ctx, r, func(ctx context.Context) error {
		asked := c.bucketRegion(bucket)
		err := attempt(ctx, at)
		if response := httpResponse(err); response != nil {
			if region := response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != asked {
				c.buckets.regions.Store(bucket, region)
				return attempt(ctx, at)
			}
		}
		return err
	})
}

func (c *Client) bucketRegion(bucket string) string {
	if region, ok := c.buckets.regions.Load(bucket); ok {
		return region.(string)
	}
	return c.options.Region
}
