package awsclient

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"splitter/internal/stack"
)

// slowestUpload is the rate, in bytes a second, below which an upload counts as stalled.
const slowestUpload = 50_000

// Upload puts a file in S3 without holding it in memory.
func (c *Client) Upload(ctx context.Context, u stack.Upload) error {
	file, err := os.Open(u.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	digest := md5.New()
	size, err := io.Copy(digest, file)
	if err != nil {
		return err
	}
	r := objectRequest("write", u.Bucket, u.Key)
	r.extraTime = time.Duration(size/slowestUpload) * time.Second
	return c.inBucket(ctx, r, u.Bucket, func(ctx context.Context, at place) error {
		_, err := c.s3.PutObject(ctx, &s3.PutObjectInput{
			Bucket: &u.Bucket, Key: &u.Key, ExpectedBucketOwner: at.owner,
			Body: io.NewSectionReader(file, 0, size), ContentMD5: new(base64.StdEncoding.EncodeToString(digest.Sum(nil))),
			ServerSideEncryption: types.ServerSideEncryption(u.Encryption), SSEKMSKeyId: optional(u.KMSKey),
		}, at.route)
		return err
	})
}
