package controlplane

import (
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"
)

const (
	etcdData = "etcd"
	// etcdSocket is a file in the working directory, which no other user can enter.
	// Being relative, it is never too long for a socket's name.
	etcdSocket = "etcd:0"
)

// startEtcd starts a member with no TCP port, which never waits for the disk or for an election.
func startEtcd(logs bool) (*etcdserver.EtcdServer, error) {
	wal.SegmentSizeBytes = 4 << 20 // It reserves two segments at start.
	config := embed.NewConfig()
	config.Dir = etcdData
	config.ListenClientUrls = []url.URL{{Scheme: "unix", Host: etcdSocket}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = nil
	config.UnsafeNoFsync = true
	config.TickMs, config.ElectionMs = 10, 50
	config.EnableGRPCGateway = false
	if !logs {
		config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	}
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	return etcd.Server, nil
}
