import Foundation
import Testing
import Toolberth

@Suite struct JSONTests {
    @Test func keepsOrderAndDigits() throws {
        let json = try JSON(parsing: #" { "z" : 123456789012345678901234567890 , "a":[1.10, null,{"b":"]}"}] } "#)
        #expect(json.members?.map(\.key) == ["z", "a"])
        #expect(json["z"]?.text == "123456789012345678901234567890")
        #expect(json["z"]?.int == nil)
        #expect(json["a"]?.elements?.map(\.text) == ["1.10", "null", #"{"b":"]}"}"#])
        #expect(json["a"]?[2]?["b"]?.string == "]}")
        #expect(json["a"]?[3] == nil && json["missing"] == nil && json[0] == nil && json.string == nil)
        let literal: JSON = ["z": 1, "a": [true, 2.5, .null, "x\(1)"], "e": [:]]
        #expect(literal.text == #"{"z":1,"a":[true,2.5,null,"x1"],"e":{}}"#)
    }

    @Test func stringsSurviveQuoting() throws {
        let pieces = ["\"", "\\", "\n", "\0", "\u{1F}", "\u{8}", "é", "😀", "\u{FEFF}", "u0041", "/", ""]
        for string in pieces.flatMap({ first in pieces.map { first + $0 } }) {
            let json = try JSON(parsing: JSON(members: [(string, [JSON(string), 1])]).text)
            #expect(json[string]?[0]?.string == string)
            #expect(try JSONDecoder().decode([String].self, from: JSON([JSON(string)]).data) == [string])
        }
        #expect(try JSON(parsing: #""\ud83d\ude00 \u00e9\/\b\f \ud83d""#).string == "😀 é/\u{8}\u{C} \u{FFFD}")
    }

    @Test(arguments: ["", "{", "[1,]", "nul", "1 2", String(repeating: "[", count: 100_000)])
    func refusesWhatIsNotJSON(text: String) {
        #expect(throws: ToolberthError.self) { try JSON(parsing: text) }
    }

    @Test func equalityIsByValue() throws {
        #expect(try JSON(parsing: #"{"b": 1.0, "a": "\u0041"}"#) == ["a": "A", "b": 1])
        #expect(try JSON(parsing: "9007199254740993") != JSON(parsing: "9007199254740992"))
        #expect(JSON("1") != 1 && JSON.null != false && ([1, 2] as JSON) != [2, 1])
    }

    struct Everything: Codable, Equatable {
        enum Shape: Codable, Equatable {
            case dot
            case box(sideLength: Float)
        }

        var zebraCount = UInt64.max
        var absent: String?
        var shapes: [Shape?] = [.dot, nil, .box(sideLength: 0.1)]
        var named = ["camelCase": Int8(-1)]
        var link = URL(string: "https://example.com/a")
        var bytes = Data([1, 2, 3])
        var price = Decimal(string: "19.99")
        var raw: JSON = ["z": 1, "a": 2]
    }

    @Test func codesAnAppsTypesAsFoundationDoes() throws {
        let json = try JSON(encoding: Everything())
        #expect(json.members?.map(\.key) == ["zebraCount", "shapes", "named", "link", "bytes", "price", "raw"])
        #expect(try json == JSON(parsing: JSONEncoder().encode(Everything())))
        #expect(try json.decode(Everything.self) == Everything())
        #expect(try json.decode(Everything.self).raw.text == #"{"z":1,"a":2}"#)
        #expect(throws: DecodingError.self) { try JSON(300).decode(Int8.self) }
        #expect(throws: EncodingError.self) { try JSON(encoding: [Double.nan]) }
    }

    @Test func passesThroughFoundationsCoders() throws {
        let json = try JSON(parsing: #"{"big":123456789012345678901234567890,"all":[true,0,1,-2.5,1e300,"1",null,{}]}"#)
        #expect(try JSONDecoder().decode(JSON.self, from: JSONEncoder().encode(json)) == json)
    }
}
