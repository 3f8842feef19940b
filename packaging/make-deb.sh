#!/usr/bin/env bash
# make-deb.sh FOLDER: makes a .deb in a build folder that was set up with --prefix=/usr, and prints its path.
set -euo pipefail
umask 022

packaging=$(realpath "$(dirname "$0")")
cd "$1"
rm -rf debian ./*.deb
root=debian/hotlens
ninja >&2
meson install --quiet --no-rebuild --destdir "$PWD/$root" >&2
gzip -9n $root/usr/share/man/man1/*.1

# dpkg-shlibdeps insists on a control file, but needs nothing from it.
touch debian/control
version=$($root/usr/bin/hotlens --version)
version=${version##* }
architecture=$(dpkg --print-architecture)
dpkg-shlibdeps -O $root/usr/bin/hotlens >debian/libraries

size=$(du -sk $root | cut -f1)
mkdir $root/DEBIAN
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/" \
	-e "s/@LIBRARIES@/$(cut -d= -f2- debian/libraries)/" "$packaging/control.in" >$root/DEBIAN/control

package=$PWD/hotlens_${version}_$architecture.deb
dpkg-deb --root-owner-group --build $root "$package" >&2
echo "$package"
