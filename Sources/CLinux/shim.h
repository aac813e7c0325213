// Kernel headers that Swift's Glibc module omits.
// <net/if.h> comes first, so that <linux/if.h> does not redefine its types.
#include <net/if.h>

#include <linux/if_arp.h>
#include <linux/if_bonding.h>
#include <linux/if_link.h>
#include <linux/major.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
