extends RefCounted
## Packs what changes on every tick, which would be slow to send as JSON.

const PLAYER := 1
const CAMERA := 2


static func of(id: int, place: Transform3D) -> PackedByteArray:
	# The id takes the place of the type's code.
	var bytes := var_to_bytes(place)
	bytes.encode_u32(0, id)
	return bytes
