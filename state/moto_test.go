//go:build integration

package state

import (
	"net"
	"os"
	"os/exec"
	"testing"

	"splitter/awsclient"
	"splitter/internal/testenv"
)

func startMoto(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().String()
	must(t, listener.Close())
	_, port, _ := net.SplitHostPort(address)
	moto := exec.Command("moto_server", "-H", "127.0.0.1", "-p", port)
	moto.Env = append(os.Environ(), "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true")
	if err := moto.Start(); err != nil {
		t.Fatalf("%v; `make tools` installs it", err)
	}
	t.Cleanup(func() { _ = moto.Process.Kill(); _ = moto.Wait() })
	listens := func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	}
	if !testenv.Await(listens) {
		t.Fatal("moto_server did not start")
	}
	return "http://" + address
}

func TestIntegrationBucketOnMoto(t *testing.T) {
	client := awsclient.NewAt(startMoto(t), "eu-west-1", nil, awsclient.Options{})
	name, err := client.Bucket(t.Context())
	must(t, err)
	checkStore(t, "s3://"+name+"/team state", client)
	checkBrokenLock(t, "s3://"+name+"/broken", client)
}
