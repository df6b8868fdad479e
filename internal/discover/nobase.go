package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/driftgate/driftgate/internal/result"
	"github.com/driftgate/driftgate/internal/source/charts"
	"github.com/driftgate/driftgate/internal/source/confine"
	"github.com/driftgate/driftgate/internal/unit"
)

// noBase is a reason to have no base that is no failure.
type noBase struct {
	cause  result.SkipCause
	reason string
}

func (n noBase) Error() string { return n.reason }

func noBasef(cause result.SkipCause, format string, args ...any) error {
	return noBase{cause, fmt.Sprintf(format, args...)}
}

var (
	errNewChart    = noBasef(result.NewUnit, "the chart is new")
	errInSubmodule = noBasef(result.KnownLimit, "the chart is in a submodule, whose history the base does not hold; name its folder, with one of its own refs as --base")
)

func unreadableBase(err error) error {
	return fmt.Errorf("the base is %w: %w", unit.ErrUnavailable, err)
}

// explain records on a target why the attempt to load its base failed, if it did. A broken base is no
// error, since the change may be its fix. Whatever is not known to be the base's own fault is unreadable.
func (b base) explain(ctx context.Context, loaded *unit.Target, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return err
	}
	loaded.Base, loaded.BasePrerequisites = nil, nil
	if absent, ok := errors.AsType[noBase](err); ok {
		loaded.NoBase, loaded.NoBaseCause = absent.reason, absent.cause
		return nil
	}
	loaded.NoBase, loaded.NoBaseCause = "the base cannot be loaded: "+b.withoutTempPaths(err.Error()), result.BaseUnreadable
	if errors.Is(err, unit.ErrInvalid) && !errors.Is(err, unit.ErrUnavailable) {
		loaded.NoBaseCause = result.BaseBroken
	} else if errors.Is(err, charts.ErrNotFound) {
		loaded.NoBase += "; if its repository has moved, say where under mirrors in .driftgate.yaml"
	}
	return nil
}

// withoutTempPaths names an exported file by its path in the commit, which is the same from run to run.
func (b base) withoutTempPaths(text string) string {
	if b.tree == nil || b.tree.commit == "" {
		return text
	}
	dir := confine.Display(b.tree.dir)
	return strings.NewReplacer(dir+"/", "", dir, ".").Replace(text)
}

// borrow records what a base takes that it never had. own is the base without files and without the command line's overrides.
func borrow(release *unit.Release, own unit.Release, files []valuesFile) error {
	ownFiles := slices.DeleteFunc(slices.Clone(files), func(file valuesFile) bool { return !file.inBase })
	release.Borrowed = len(ownFiles) < len(files) || own.Set.Len() < release.Set.Len()
	if !release.Borrowed {
		return nil
	}
	var err error
	release.OwnSet = own.Set
	release.OwnValues, release.OwnHelm3Values, err = mergeForBothHelms(own.Values, ownFiles)
	return err
}
