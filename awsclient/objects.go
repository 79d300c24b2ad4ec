package awsclient

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"splitter/internal/stack"
)

func objectRequest(verb, bucket, key string) request {
	return request{action: fmt.Sprintf("%s s3://%s/%s", verb, bucket, key)}
}

// GetObject reads an object. A missing object or bucket is stack.ErrNotFound.
func (c *Client) GetObject(ctx context.Context, bucket, key string) ([]byte, error) {
	body, _, err := c.getObject(ctx, bucket, key)
	return body, err
}

func (c *Client) getObject(ctx context.Context, bucket, key string) (body []byte, etag *string, err error) {
	err = c.inBucket(ctx, objectRequest("read", bucket, key), bucket, func(ctx context.Context, at place) error {
		out, err := c.s3.GetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: &key, ExpectedBucketOwner: at.owner}, at.route)
		if err != nil {
			return err
		}
		defer func() { _ = out.Body.Close() }()
		etag = out.ETag
		if body, err = io.ReadAll(out.Body); err != nil {
			return &smithy.DeserializationError{Err: err}
		}
		return nil
	})
	return body, etag, err
}

// PutObject writes an object.
func (c *Client) PutObject(ctx context.Context, bucket, key string, body []byte) error {
	return c.putObject(ctx, bucket, key, body, condition{})
}

// CreateObject writes an object unless the key is taken, which is stack.ErrConflict.
// After a lost reply, the object in the way can be this very write.
func (c *Client) CreateObject(ctx context.Context, bucket, key string, body []byte) error {
	return c.putObject(ctx, bucket, key, body, condition{ifNoneMatch: new("*")})
}

// ReplaceObject writes an object only while it holds old. Otherwise it fails with stack.ErrConflict, or stack.ErrNotFound.
func (c *Client) ReplaceObject(ctx context.Context, bucket, key string, old, body []byte) error {
	current, etag, err := c.getObject(ctx, bucket, key)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, old) {
		return fmt.Errorf("%s: %w with other content", objectRequest("replace", bucket, key).action, stack.ErrConflict)
	}
	err = c.putObject(ctx, bucket, key, body, condition{ifMatch: etag})
	if errors.Is(err, stack.ErrUnsupported) {
		return c.PutObject(ctx, bucket, key, body)
	}
	return err
}

type condition struct{ ifMatch, ifNoneMatch *string }

func (c *Client) putObject(ctx context.Context, bucket, key string, body []byte, only condition) error {
	// S3 checks the upload against this, and a bucket with Object Lock insists on it.
	digest := md5.Sum(body)
	return c.inBucket(ctx, objectRequest("write", bucket, key), bucket, func(ctx context.Context, at place) error {
		_, err := c.s3.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &bucket, Key: &key, ExpectedBucketOwner: at.owner, IfMatch: only.ifMatch, IfNoneMatch: only.ifNoneMatch,
			Body: bytes.NewReader(body), ContentMD5: new(base64.StdEncoding.EncodeToString(digest[:])),
		}, at.route)
		return err
	})
}

// DeleteObject deletes an object. One that is gone already is fine.
func (c *Client) DeleteObject(ctx context.Context, bucket, key string) error {
	return c.deleteObject(ctx, objectRequest("delete", bucket, key), bucket, key, nil)
}

// DeleteObjectIf deletes an object only while it holds content that is wanted. Other content stays, and is no error.
func (c *Client) DeleteObjectIf(ctx context.Context, bucket, key string, wanted func(content []byte) bool) error {
	// A blind repeat could delete a successor at an endpoint that ignores If-Match, so each attempt reads first.
	r := objectRequest("delete", bucket, key)
	r.once = true
	for attempt := 1; ; attempt++ {
		current, etag, err := c.getObject(ctx, bucket, key)
		if errors.Is(err, stack.ErrNotFound) || err == nil && !wanted(current) {
			return nil
		}
		if err != nil {
			return err
		}
		err = c.deleteObject(ctx, r, bucket, key, etag)
		if errors.Is(err, stack.ErrUnsupported) {
			err = c.deleteObject(ctx, r, bucket, key, nil)
		}
		if errors.Is(err, stack.ErrConflict) {
			return nil
		}
		if !transient(err) || attempt == transientAttempts {
			return err
		}
		if err := c.backOff(ctx, attempt); err != nil {
			return explain(r.action, err)
		}
	}
}

func (c *Client) deleteObject(ctx context.Context, r request, bucket, key string, ifMatch *string) error {
	defer c.buckets.uploaded.forget(bucket + "/" + key)
	err := c.inBucket(ctx, r, bucket, func(ctx context.Context, at place) error {
		_, err := c.s3.DeleteObject(ctx,
			&s3.DeleteObjectInput{Bucket: &bucket, Key: &key, ExpectedBucketOwner: at.owner, IfMatch: ifMatch}, at.route)
		return err
	})
	if errors.Is(err, stack.ErrNotFound) {
		return nil
	}
	return err
}

// ListObjects gives the keys that start with prefix. A missing bucket is stack.ErrNotFound.
func (c *Client) ListObjects(ctx context.Context, bucket, prefix string) ([]string, error) {
	r := objectRequest("list", bucket, prefix)
	var keys []string
	err := pages(r.action, func(token *string) (next *string, err error) {
		err = c.inBucket(ctx, r, bucket, func(ctx context.Context, at place) error {
			out, err := c.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
				Bucket: &bucket, Prefix: optional(prefix), ContinuationToken: token, ExpectedBucketOwner: at.owner,
			}, at.route)
			if err != nil {
				return err
			}
			for _, object := range out.Contents {
				keys = append(keys, aws.ToString(object.Key))
			}
			next = out.NextContinuationToken
			return nil
		})
		return next, err
	})
	return keys, err
}
