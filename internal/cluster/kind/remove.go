package kind

import (
	"errors"
	"fmt"
	"os"
)

// Close removes the nodes, unless they are to be kept, and the private folder.
func (c *containers) Close() error {
	defer c.log.mute()
	var err error
	switch {
	case c.creation == nil:
	case c.options.Keep:
		c.log.Infof("Kept the kind cluster.\n  Reach it:  kind export kubeconfig --name %s\n  Remove it: %s", c.name, deleteCommand(c.name))
	default:
		err = c.removeInTime()
		if err != nil {
			err = fmt.Errorf("the kind cluster may be left; remove it with %q: %w", deleteCommand(c.name), withCause(err))
		}
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}

func (c *containers) removeInTime() error {
	removal := begin(func() (struct{}, error) { return struct{}{}, c.remove() })
	select {
	case <-removal.done:
	case <-c.cancelled:
		if !removal.endsWithin(removeGrace) {
			return errors.New("the container runtime did not answer in time")
		}
	}
	return removal.err
}

func (c *containers) remove() error {
	if !c.creation.ended() {
		// Taking its nodes away makes the creation fail. It may add another first, hence the second pass,
		// whose error is the one that counts.
		_ = c.provider.Delete(c.name, c.kubeconfigPath())
		if !c.creation.endsWithin(createGrace) {
			c.log.Infof("The container runtime is still busy. Should a node appear, run: %s", deleteCommand(c.name))
		}
	}
	return c.provider.Delete(c.name, c.kubeconfigPath())
}
