import sys

from bethink.surfaces.cli import main

sys.exit(main())
