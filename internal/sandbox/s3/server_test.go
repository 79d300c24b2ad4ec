package s3_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"splitter/internal/sandbox/s3"
)

const account, stranger = "111111111111", "222222222222"

type fixture struct {
	*s3.Server
	*sdk.Client
	endpoint *httptest.Server
	bucket   *string
}

// start serves a bucket over TLS, which is what makes the SDK send aws-chunked bodies.
func start(t *testing.T) fixture {
	t.Helper()
	f := fixture{Server: s3.New(account), bucket: new("plans")}
	f.endpoint = httptest.NewTLSServer(f.Server)
	t.Cleanup(f.endpoint.Close)
	f.Client = f.as("dummy", "us-east-1")
	_, err := f.CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: f.bucket})
	want(t, err, "")
	return f
}

func (f fixture) as(key, region string) *sdk.Client {
	return sdk.New(sdk.Options{
		Region: region, BaseEndpoint: &f.endpoint.URL, UsePathStyle: true, HTTPClient: f.endpoint.Client(),
		Credentials: credentials.NewStaticCredentialsProvider(key, "dummy", ""), Retryer: aws.NopRetryer{},
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenSupported,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenSupported,
	})
}

// want requires the given error code, or success if it is empty.
func want(t *testing.T, err error, code string) {
	t.Helper()
	var refusal smithy.APIError
	if code == "" && err == nil || errors.As(err, &refusal) && refusal.ErrorCode() == code {
		return
	}
	t.Fatalf("got %v, want code %q", err, code)
}

func equal[T any](t *testing.T, got, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Error(diff)
	}
}

func TestObjectsSurviveEveryChecksumAlgorithm(t *testing.T) {
	f, body := start(t), strings.Repeat("line\r\n0\r\n", 20000)
	for _, algorithm := range []types.ChecksumAlgorithm{"CRC32", "CRC32C", "CRC64NVME", "SHA1", "SHA256"} {
		key := "a b+é//" + string(algorithm)
		_, err := f.PutObject(t.Context(), &sdk.PutObjectInput{
			Bucket: f.bucket, Key: &key, Body: strings.NewReader(body), ChecksumAlgorithm: algorithm,
		})
		want(t, err, "")
		for span, expected := range map[string]string{"": body, "bytes=1-3": "ine", "bytes=-3": "0\r\n"} {
			got, err := f.GetObject(t.Context(), &sdk.GetObjectInput{Bucket: f.bucket, Key: &key, Range: &span})
			want(t, err, "")
			text, err := io.ReadAll(got.Body)
			want(t, err, "")
			equal(t, string(text), expected)
		}
		equal(t, string(f.Objects()["plans/"+key]), body)
	}
}

func TestDamagedUploadsStoreNothing(t *testing.T) {
	for body, code := range map[string]string{
		"2\r\nhi\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n": "BadDigest",
		"ff\r\nhi":  "IncompleteBody",
		"2\r\nhi\r": "IncompleteBody",
	} {
		server, answer := s3.New(account), httptest.NewRecorder()
		server.Put("plans", "other", nil)
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPut, "/plans/key", strings.NewReader(body))
		r.Header.Set("Content-Encoding", "aws-chunked")
		server.ServeHTTP(answer, r)
		if !strings.Contains(answer.Body.String(), "<Code>"+code+"</Code>") || len(server.Objects()) != 1 {
			t.Errorf("%q: answered %s and holds %d objects", body, answer.Body, len(server.Objects()))
		}
	}
}

func TestConditionalWritesMakeALock(t *testing.T) {
	f, key := start(t), new("lock")
	var winners atomic.Int32
	var group sync.WaitGroup
	take := func() error {
		_, err := f.PutObject(t.Context(), &sdk.PutObjectInput{
			Bucket: f.bucket, Key: key, Body: strings.NewReader("me"), IfNoneMatch: new("*"),
		})
		return err
	}
	for range 8 {
		group.Go(func() {
			if take() == nil {
				winners.Add(1)
			}
		})
	}
	group.Wait()
	equal(t, winners.Load(), 1)
	want(t, take(), "PreconditionFailed")
	held, err := f.HeadObject(t.Context(), &sdk.HeadObjectInput{Bucket: f.bucket, Key: key})
	want(t, err, "")
	_, err = f.PutObject(t.Context(), &sdk.PutObjectInput{Bucket: f.bucket, Key: key, IfMatch: new(`"stale"`)})
	want(t, err, "PreconditionFailed")
	_, err = f.DeleteObject(t.Context(), &sdk.DeleteObjectInput{Bucket: f.bucket, Key: key, IfMatch: new(`"stale"`)})
	want(t, err, "PreconditionFailed")
	_, err = f.DeleteObject(t.Context(), &sdk.DeleteObjectInput{Bucket: f.bucket, Key: key, IfMatch: held.ETag})
	want(t, err, "")
	_, err = f.GetObject(t.Context(), &sdk.GetObjectInput{Bucket: f.bucket, Key: key})
	want(t, err, "NoSuchKey")
}

func TestBucketsBelongToTheirCreator(t *testing.T) {
	f, squatted := start(t), new("squatted")
	_, err := f.as(stranger, "us-east-1").CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: squatted})
	want(t, err, "")
	_, err = f.CreateBucket(t.Context(), &sdk.CreateBucketInput{Bucket: squatted})
	want(t, err, "BucketAlreadyExists")
	_, err = f.PutObject(t.Context(), &sdk.PutObjectInput{Bucket: squatted, Key: new("plan"), ExpectedBucketOwner: new(account)})
	want(t, err, "AccessDenied")
	_, err = f.HeadBucket(t.Context(), &sdk.HeadBucketInput{Bucket: f.bucket, ExpectedBucketOwner: new(account)})
	want(t, err, "")
	listed, err := f.ListBuckets(t.Context(), &sdk.ListBucketsInput{})
	want(t, err, "")
	equal(t, len(listed.Buckets), 1)
}

func TestBucketLifeCycleOutsideUSEast1(t *testing.T) {
	f, name := start(t), new("irish")
	client, create := f.as("dummy", "eu-west-1"), &sdk.CreateBucketInput{Bucket: name}
	_, err := client.CreateBucket(t.Context(), create)
	want(t, err, "IllegalLocationConstraintException")
	create.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: "eu-west-1"}
	for _, code := range []string{"", "BucketAlreadyOwnedByYou"} {
		_, err = client.CreateBucket(t.Context(), create)
		want(t, err, code)
	}
	location, err := client.GetBucketLocation(t.Context(), &sdk.GetBucketLocationInput{Bucket: name})
	want(t, err, "")
	equal(t, location.LocationConstraint, "eu-west-1")
	f.Put(*name, "key", nil)
	_, err = client.DeleteBucket(t.Context(), &sdk.DeleteBucketInput{Bucket: name})
	want(t, err, "BucketNotEmpty")
	_, err = client.DeleteObjects(t.Context(), &sdk.DeleteObjectsInput{
		Bucket: name, Delete: &types.Delete{Objects: []types.ObjectIdentifier{{Key: new("key")}}},
	})
	want(t, err, "")
	for _, code := range []string{"", "NoSuchBucket"} {
		_, err = client.DeleteBucket(t.Context(), &sdk.DeleteBucketInput{Bucket: name})
		want(t, err, code)
	}
}

func TestSettingsAreStoredAndReturned(t *testing.T) {
	f := start(t)
	_, err := f.GetBucketPolicy(t.Context(), &sdk.GetBucketPolicyInput{Bucket: f.bucket})
	want(t, err, "NoSuchBucketPolicy")
	encryption, err := f.GetBucketEncryption(t.Context(), &sdk.GetBucketEncryptionInput{Bucket: f.bucket})
	want(t, err, "")
	equal(t, encryption.ServerSideEncryptionConfiguration.Rules[0].ApplyServerSideEncryptionByDefault.SSEAlgorithm, "AES256")
	_, err = f.PutBucketVersioning(t.Context(), &sdk.PutBucketVersioningInput{
		Bucket: f.bucket, VersioningConfiguration: &types.VersioningConfiguration{Status: "Enabled"},
	})
	want(t, err, "")
	versioning, err := f.GetBucketVersioning(t.Context(), &sdk.GetBucketVersioningInput{Bucket: f.bucket})
	want(t, err, "")
	equal(t, versioning.Status, "Enabled")
	_, err = f.DeletePublicAccessBlock(t.Context(), &sdk.DeletePublicAccessBlockInput{Bucket: f.bucket})
	want(t, err, "")
	_, err = f.GetPublicAccessBlock(t.Context(), &sdk.GetPublicAccessBlockInput{Bucket: f.bucket})
	want(t, err, "NoSuchPublicAccessBlockConfiguration")
}

func TestListingPagesThroughKeysAndFolders(t *testing.T) {
	f := start(t)
	for _, key := range []string{"p/a", "p/b/1", "p/b/2", "p/c", "p/d/1", "q"} {
		f.Put("plans", key, nil)
	}
	var got []string
	pages := sdk.NewListObjectsV2Paginator(f.Client, &sdk.ListObjectsV2Input{
		Bucket: f.bucket, Prefix: new("p/"), Delimiter: new("/"), MaxKeys: new(int32(2)),
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		want(t, err, "")
		got = append(got, *page.Contents[0].Key+" "+*page.CommonPrefixes[0].Prefix)
	}
	equal(t, got, []string{"p/a p/b/", "p/c p/d/"})
}

func TestMultipartUpload(t *testing.T) {
	f, key := start(t), new("asset.zip")
	upload, err := f.CreateMultipartUpload(t.Context(), &sdk.CreateMultipartUploadInput{Bucket: f.bucket, Key: key})
	want(t, err, "")
	large := bytes.Repeat([]byte("x"), 5<<20)
	var parts []types.CompletedPart
	for i, body := range [][]byte{large, []byte("end"), []byte("spare")} {
		number := new(int32(i + 1))
		part, err := f.UploadPart(t.Context(), &sdk.UploadPartInput{
			Bucket: f.bucket, Key: key, UploadId: upload.UploadId, PartNumber: number, Body: bytes.NewReader(body),
		})
		want(t, err, "")
		parts = append(parts, types.CompletedPart{PartNumber: number, ETag: part.ETag})
	}
	complete := func(parts ...types.CompletedPart) error {
		_, err := f.CompleteMultipartUpload(t.Context(), &sdk.CompleteMultipartUploadInput{
			Bucket: f.bucket, Key: key, UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		})
		return err
	}
	want(t, complete(parts...), "EntityTooSmall")
	want(t, complete(parts[0], parts[0]), "InvalidPartOrder")
	want(t, complete(parts[:2]...), "")
	want(t, complete(parts[:2]...), "NoSuchUpload")
	equal(t, string(f.Objects()["plans/asset.zip"]) == string(large)+"end", true)
}

func TestFetchReadsEveryFormOfAddress(t *testing.T) {
	server := s3.New(account)
	server.Put("my.plans", "a b/t.json", []byte("{}"))
	for address, found := range map[string]bool{
		"http://127.0.0.1:4566/my.plans/a%20b/t.json?X-Amz-Signature=1": true,
		"https://s3.eu-west-1.amazonaws.com/my.plans/a%20b/t.json":      true,
		"https://my.plans.s3.eu-west-1.amazonaws.com/a%20b/t.json":      true,
		"https://my.plans.s3-eu-west-1.amazonaws.com/a%20b/t.json":      true,
		"s3://my.plans/a b/t.json":                                      true,
		"s3://my.plans/other":                                           false,
		"::":                                                            false,
	} {
		if body, ok := server.Fetch(address); ok != found || ok && body != "{}" {
			t.Errorf("Fetch(%q) = %q, %v", address, body, ok)
		}
	}
}

func TestAction(t *testing.T) {
	for line, action := range map[string]string{
		"GET /?x-id=ListBuckets": "ListBuckets", "PUT /b/": "CreateBucket", "PUT /b/k?x-id=PutObject": "PutObject",
		"GET /b?list-type=2&prefix=a": "ListObjectsV2", "PUT /b?lifecycle": "PutBucketLifecycleConfiguration",
		"DELETE /b?lifecycle": "DeleteBucketLifecycle", "PUT /b/k?acl": "", "DELETE /b?cors": "",
	} {
		method, target, _ := strings.Cut(line, " ")
		equal(t, s3.Action(httptest.NewRequestWithContext(t.Context(), method, target, nil)), action)
	}
}
