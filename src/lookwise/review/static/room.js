export class RoomEditor {}
