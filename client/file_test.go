//go:build linux

package client_test

import (
	"encoding/binary"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/perceptron/perceptron/client"
	pb "github.com/perceptron/perceptron/proto/perceptron/v1"
)

const (
	savedText            = "{\n  \"version\": 1\n}\n"
	oldText              = "the old model, which is longer than the new"
	someUser, someGroup  = 12345, 23456
	accessList, inherits = "system.posix_acl_access", "system.posix_acl_default"
)

func save(path string) error { return client.SaveModel(path, &pb.Model{Version: 1}) }

// withOldModel moves to a new folder, open to all, that holds m.json.
func withOldModel(t *testing.T, mode fs.FileMode) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Chmod(".", 0o777))
	require.NoError(t, os.WriteFile("m.json", []byte(oldText), 0o600))
	require.NoError(t, os.Chmod("m.json", mode))
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
}

// saveUnprivileged saves without root's power over files. Only its own thread loses that, and ends with it.
func saveUnprivileged(path string) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		_ = unix.Setfsuid(someUser) // It does nothing for other users, who need nothing.
		done <- save(path)
	}()
	return <-done
}

func statOf(t *testing.T, path string) (stat unix.Stat_t) {
	require.NoError(t, unix.Stat(path, &stat))
	return stat
}

func assertFiles(t *testing.T, want ...string) {
	got, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestSavingReplacesAFileInOneStepAndKeepsItsMode(t *testing.T) {
	for _, mode := range []fs.FileMode{0o600, 0o666, 0o750 | fs.ModeSetgid} {
		withOldModel(t, mode)
		before := statOf(t, "m.json")
		reader, err := os.Open("m.json")
		require.NoError(t, err)
		require.NoError(t, save("m.json"))
		seen, err := io.ReadAll(reader)
		require.NoError(t, err)
		require.NoError(t, reader.Close())
		assert.Equal(t, oldText, string(seen))
		assert.Equal(t, savedText, contents(t, "m.json"))
		assert.Equal(t, before.Mode, statOf(t, "m.json").Mode)
		assertFiles(t, "m.json")
	}
}

func TestSavingKeepsTheOwnerAndGroup(t *testing.T) {
	needRoot(t)
	for name, save := range map[string]func(string) error{"root": save, "another user": saveUnprivileged} {
		withOldModel(t, 0o666)
		require.NoError(t, os.Chown("m.json", someUser+1, someGroup))
		before := statOf(t, "m.json")
		require.NoError(t, save("m.json"), name)
		after := statOf(t, "m.json")
		assert.Equal(t, []uint32{someUser + 1, someGroup}, []uint32{after.Uid, after.Gid}, name)
		assert.Equal(t, name == "root", before.Ino != after.Ino, "only root can replace it")
		assert.Equal(t, savedText, contents(t, "m.json"), name)
		assertFiles(t, "m.json")
	}
}

func TestANewFileTakesTheGroupOfASetgidFolder(t *testing.T) {
	needRoot(t)
	withOldModel(t, 0o600)
	require.NoError(t, os.Chown(".", -1, someGroup))
	require.NoError(t, os.Chmod(".", 0o775|fs.ModeSetgid))
	require.NoError(t, save("new.json"))
	assert.EqualValues(t, someGroup, statOf(t, "new.json").Gid)
}

func TestSavingKeepsTheAccessList(t *testing.T) {
	// user::rw- user:someUser:rw- group::--- mask::rw- other::---, as Linux stores it
	const nobody = 1<<32 - 1
	list, err := binary.Append(nil, binary.LittleEndian, []uint32{
		2, 6<<16 | 0x01, nobody, 6<<16 | 0x02, someUser, 0x04, nobody, 6<<16 | 0x10, nobody, 0x20, nobody,
	})
	require.NoError(t, err)
	withOldModel(t, 0o660)
	if err := unix.Setxattr(".", inherits, list, 0); err != nil {
		t.Skip("this file system has no access lists:", err)
	}
	got := make([]byte, len(list))
	require.NoError(t, save("m.json"))
	_, err = unix.Getxattr("m.json", accessList, got)
	require.ErrorIs(t, err, unix.ENODATA, "it had none")

	require.NoError(t, unix.Removexattr(".", inherits))
	require.NoError(t, unix.Setxattr("m.json", accessList, list, 0))
	require.NoError(t, save("m.json"))
	_, err = unix.Getxattr("m.json", accessList, got)
	require.NoError(t, err)
	assert.Equal(t, list, got)
}

func TestSavingWritesThroughLinks(t *testing.T) {
	withOldModel(t, 0o600)
	require.NoError(t, os.MkdirAll("runs/today", 0o777))
	absolute, err := filepath.Abs("runs/absolute.json")
	require.NoError(t, err)
	for link, target := range map[string]string{
		"live": "m.json", "dangling": "runs/new.json", "absolute": absolute, "lost": "gone/m.json", "loop": "loop",
		"today": "runs/today", "chain": "today/up", "runs/today/up": "../up.json", "back": "today/../back.json",
	} {
		require.NoError(t, os.Symlink(target, link))
	}
	for link, file := range map[string]string{
		"live": "m.json", "dangling": "runs/new.json", "absolute": absolute,
		"chain": "runs/up.json", "back": "runs/back.json",
	} {
		require.NoError(t, save(link))
		assert.Equal(t, savedText, contents(t, file))
		_, err := os.Readlink(link)
		assert.NoError(t, err, "it is still a link")
	}
	require.ErrorIs(t, save("lost"), fs.ErrNotExist)
	require.ErrorIs(t, save("loop"), syscall.ELOOP)
	require.ErrorContains(t, save("today"), "today is not a regular file")
}

func TestSavingKeepsHardLinks(t *testing.T) {
	withOldModel(t, 0o600)
	require.NoError(t, os.Link("m.json", "twin.json"))
	require.NoError(t, save("m.json"))
	assert.Equal(t, savedText, contents(t, "twin.json"))
	assertFiles(t, "m.json", "twin.json")
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	withOldModel(t, 0o444)
	require.ErrorIs(t, saveUnprivileged("m.json"), fs.ErrPermission)
	assert.Equal(t, oldText, contents(t, "m.json"))
}

func TestAWritableFileInAReadOnlyFolderIsSaved(t *testing.T) {
	withOldModel(t, 0o666)
	require.NoError(t, os.Chmod(".", 0o555))
	defer func() { assert.NoError(t, os.Chmod(".", 0o777)) }()
	require.NoError(t, saveUnprivileged("m.json"))
	assert.Equal(t, savedText, contents(t, "m.json"))
}

func TestASaveThatRunsOutOfRoomLeavesTheOldFile(t *testing.T) {
	withOldModel(t, 0o600)
	require.NoError(t, os.WriteFile("linked.json", []byte(oldText), 0o600))
	require.NoError(t, os.Link("linked.json", "twin.json"))
	signal.Ignore(syscall.SIGXFSZ)
	// The limit binds the whole process, so it must leave room for the log that go test keeps.
	const room = 8 << 20
	var limit unix.Rlimit
	require.NoError(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	require.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: limit.Max}))
	defer func() { assert.NoError(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit)) }()

	large := &pb.Model{LabelName: strings.Repeat("x", room)}
	for _, path := range []string{"m.json", "linked.json", "new.json"} {
		require.ErrorIs(t, client.SaveModel(path, large), syscall.EFBIG)
	}
	assert.Equal(t, oldText, contents(t, "m.json"))
	assert.Equal(t, oldText, contents(t, "linked.json"))
	assertFiles(t, "linked.json", "m.json", "twin.json")
}
